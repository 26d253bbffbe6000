#pragma once

#include <condition_variable>
#include <exception>
#include <unordered_map>

#include "harness/inputs/test_data.h"
#include "harness/support/mapping.h"
#include "harness/support/process.h"
#include "harness/sweep/job.h"
#include "harness/sweep/memory_plan.h"
#include "harness/sweep/options.h"

namespace kassay {

using BinaryPtr = std::shared_ptr<const StoredBinary>;

// The steps from a variant to its result, in order: all that a Schedule knows of the world. They are called from
// several threads, and never call the schedule. An exception from one ends the sweep.
class JobSteps {
 public:
  virtual ~JobSteps() = default;

  virtual Job make_job(const Variant& variant, std::size_t index) = 0;
  // Each `finish_` says whether the job now has its result.
  virtual bool finish_before_compile(const Job& job) = 0;
  // Once for all the jobs that share a binary. Null for a job that is compiled as it is launched.
  virtual BinaryPtr compile(const Job& job) = 0;
  virtual bool finish_before_launch(const Job& job, const BinaryPtr& binary) = 0;
  // Once for all the jobs that share test data. The schedule prepares it, unless it is finished already.
  virtual std::shared_ptr<TestData> test_data(const Job& job) = 0;
  virtual void launch(const Job& job, const BinaryPtr& binary, const std::shared_ptr<TestData>& data,
                      SharedMemory& stage) = 0;

  // Asked only once a job is about to launch on one.
  virtual std::size_t gpu_count() = 0;
};

// Hands variants to threads, and makes each binary and each set of test data once, for as long as a variant needs it.
// Variants go by groups of test data, so little is alive at a time, and within a group by binary, so launches and
// compiles overlap. A thread that would wait prepares a reference or compiles the next binary instead.
class Schedule {
 public:
  // Test data may take `most_bytes`.
  Schedule(const std::vector<Variant>& variants, const SweepOptions& options, std::uint64_t most_bytes,
           JobSteps& steps);

  // Rethrows the first exception.
  void run();
  // The same with no thread but the caller's.
  void run_here(SharedMemory& stage);

 private:
  struct JobSlot {
    std::mutex mutex;
    std::optional<Job> job;
  };

  struct BinarySlot {
    int users = 0;
    bool claimed = false;
    bool ready = false;
    BinaryPtr binary;
  };

  struct DataSlot {
    int users = 0;
    std::shared_ptr<TestData> data;
    std::string first_user;
    Clock::time_point admitted;
    MemoryPlan memory;
    std::size_t launching = 0;
    std::size_t claimed_kinds = 0;
    std::size_t prepared_kinds = 0;
    bool ready = false;
  };

  using Lock = std::unique_lock<std::mutex>;

  void serve(SharedMemory& stage);
  std::optional<std::size_t> next_variant();
  std::shared_ptr<const Job> job_for(std::size_t variant, Lock& lock);
  void take_through_steps(std::size_t variant, SharedMemory& stage);
  void release(std::size_t variant);

  BinaryPtr binary_for(const Job& job);
  void compile_slot(std::size_t variant, Lock& lock);
  bool try_compile_ahead(Lock& lock);
  void join_gpu_queue();

  std::shared_ptr<TestData> data_for(const Job& job);
  bool try_admit(DataSlot& slot, const Job& job);
  bool try_prepare(DataSlot& slot, Lock& lock);
  void help_or_wait(Lock& lock);
  void tell_of_slow_references();
  void tell_of_excess(const DataSlot& slot);

  const std::vector<Variant>& variants_;
  const SweepOptions& options_;
  std::uint64_t most_bytes_;
  JobSteps& steps_;
  std::vector<std::size_t> order_;
  std::vector<std::size_t> binary_of_;
  std::vector<std::size_t> data_of_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::unordered_map<std::size_t, std::shared_ptr<JobSlot>> jobs_;  // Those that have begun and not ended.
  std::vector<BinarySlot> binaries_;
  std::vector<DataSlot> data_;
  std::vector<DataSlot*> preparing_;
  std::size_t next_ = 0;
  std::size_t finished_ = 0;
  std::size_t next_to_compile_ = 0;
  std::size_t on_gpus_ = 0;
  std::uint64_t used_bytes_ = 0;
  std::uint64_t largest_told_ = 0;
  std::exception_ptr failure_;
};

}  // namespace kassay
