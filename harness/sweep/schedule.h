#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>

#include "harness/inputs/test_data.h"
#include "harness/support/mapping.h"
#include "harness/sweep/binary_source.h"

namespace kassay {

// Hands variants to threads, and makes each binary and each problem once, for as long as a variant needs it.
// Variants go by groups of problems, so few problems are alive at a time, and within a group by binary, so launches
// and compiles overlap. A thread that would wait prepares a reference or compiles the next binary instead.
class Schedule {
 public:
  using Compile = std::function<std::shared_ptr<const StoredBinary>(std::size_t variant)>;

  // `compile` gives null for a variant that needs no binary.
  Schedule(const std::vector<Variant>& variants, const SweepOptions& options, Compile compile);

  // Calls `work(variant, stage)` for every variant, on the sweep's threads. Rethrows the first exception.
  void run(const std::function<void(std::size_t variant, SharedMemory& stage)>& work);

  // For `work` to call.
  std::shared_ptr<const StoredBinary> binary_for(std::size_t variant);
  std::shared_ptr<TestData> problem_for(std::size_t variant, const Invocation& invocation);
  // Calls `launches`. While the GPUs have a queue and there is something to compile, it does that first.
  void on_gpus(std::size_t gpus, const std::function<void()>& launches);

 private:
  struct BinarySlot {
    std::size_t variant = 0;  // One that it serves.
    int users = 0;
    bool claimed = false;
    bool ready = false;
    std::shared_ptr<const StoredBinary> binary;
  };

  struct ProblemSlot {
    int users = 0;
    std::shared_ptr<TestData> data;
    std::uint64_t bytes = 0;
    std::size_t most_preparing = 0;
    std::size_t claimed_kinds = 0;
    std::size_t prepared_kinds = 0;
    bool ready = false;
  };

  using Lock = std::unique_lock<std::mutex>;

  std::optional<std::size_t> next_variant();
  void release(std::size_t variant);
  void compile_slot(BinarySlot& slot, Lock& lock);
  bool try_prepare(ProblemSlot& slot, Lock& lock);
  bool try_compile_ahead(Lock& lock);
  void help_or_wait(Lock& lock);
  void help_until_done();
  bool try_admit(ProblemSlot& slot, const Invocation& invocation);

  const SweepOptions& options_;
  Compile compile_;
  FunctionCaller call_;
  std::uint64_t most_bytes_;
  std::vector<std::size_t> order_;
  std::vector<std::size_t> binary_of_;
  std::vector<std::size_t> problem_of_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<BinarySlot> binaries_;
  std::vector<ProblemSlot> problems_;
  std::vector<ProblemSlot*> preparing_;
  std::size_t next_ = 0;
  std::size_t finished_ = 0;
  std::size_t next_to_compile_ = 0;
  std::atomic<std::size_t> launching_{0};
  std::uint64_t used_bytes_ = 0;
  std::exception_ptr failure_;
};

}  // namespace kassay
