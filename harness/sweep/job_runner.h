#pragma once

#include "harness/sweep/bundle_writer.h"
#include "harness/sweep/call_order.h"
#include "harness/sweep/job_keys.h"
#include "harness/sweep/journal.h"
#include "harness/sweep/kept_data.h"
#include "harness/sweep/launchers.h"
#include "harness/sweep/result_collector.h"
#include "harness/sweep/schedule.h"
#include "harness/sweep/user_functions.h"

namespace kassay {

// What a session lends to one sweep.
struct Resources {
  Compilers& compilers;
  UserFunctions& functions;
  Devices& devices;
  KeptData& kept_data;
};

// Whether such a kernel, once it has given the same bits with and without its runtime, does without from then on.
bool may_prove_replay(const KernelSpec& kernel, const SweepOptions& options);

// The steps of one sweep's jobs. Only Interrupted and a failure to write the results escape from them.
class JobRunner : public JobSteps {
 public:
  JobRunner(const std::vector<Variant>& variants, const SweepOptions& options, Resources resources,
            ResultCollector& results);

  Job make_job(const Variant& variant, std::size_t index) override;
  bool finish_before_compile(const Job& job) override;
  BinaryPtr compile(const Job& job) override;
  bool finish_before_launch(const Job& job, const BinaryPtr& binary) override;
  std::shared_ptr<TestData> test_data(const Job& job) override;
  void launch(const Job& job, const BinaryPtr& binary, const std::shared_ptr<TestData>& data,
              SharedMemory& stage) override;
  std::size_t gpu_count() override { return resources_.devices.gpus().ordinals.size(); }

  // Whether the variants must go through a schedule once more, for those that need it to be launched again.
  bool begin_another_round();

 private:
  // A job's result, and what goes to disk beside it.
  struct Finished {
    VariantResult result;
    BinaryPtr binary;
    Dependencies binary_depends = Dependencies::none();
    std::string log;
    std::set<std::string> late_code;  // Generated only at a launch.
    std::map<std::string, std::string> dumps;
  };

  // Launches that share one worker, and one load of the kernel.
  struct Visit {
    BinaryPtr binary;
    Isolation isolation = Isolation::kNone;  // For the first of them.
    WorkerPool::Lease worker;
  };

  using DataById = std::map<std::string, std::shared_ptr<TestData>>;

  static Finished begin_result(const Job& job, const BinaryPtr& binary = nullptr);
  BinaryPtr store(const Job& job, Binary binary);

  Finished launch_and_decide(const Job& job, Visit& visit, TestData& data, SharedMemory& stage,
                             const SweepOptions& options, std::int64_t& unrestored_launches);
  Finished launch_with_fair_timing(const Job& job, const BinaryPtr& binary, TestData& data, SharedMemory& stage,
                                   Isolation isolation);
  void blame_toolchain_if_broken(const Job& job, Finished& finished);

  Finished launch_in_order(const Job& job, const BinaryPtr& binary, TestData& data, SharedMemory& stage);
  Finished launch_isolated(const Job& job, const BinaryPtr& binary, TestData& data, SharedMemory& stage,
                           Isolation isolation, std::string& symptom);
  bool make_earlier_calls(const Job& job, std::vector<Variant>& calls, const DataById& data, Visit& visit,
                          SharedMemory& stage, std::string& symptom);
  std::shared_ptr<TestData> data_for_earlier_call(const Job& earlier);
  Visit begin_visit(const Job& job, const BinaryPtr& binary, Isolation isolation);
  Binary compile_for_visit(const Job& job, Visit& visit);
  void end_visit(const Job& job, Visit& visit) const;

  std::string key_of_proof(const Job& job);
  std::optional<Finished> replay_if_proven(const Job& job, TestData& data, SharedMemory& stage);
  void try_to_prove_replay(const Job& job, const Finished& in_runtime, TestData& data, SharedMemory& stage);

  std::map<std::string, std::string> generated_code(const Job& job, Finished& finished);
  void write_artifacts(const Job& job, Finished& finished);
  void conclude(const Job& job, Finished finished);
  void report(const Job& job, const Journal::Entry& entry, const StoredBinary* binary);

  const SweepOptions& options_;
  Resources resources_;
  ResultCollector& results_;
  std::optional<Journal> journal_;
  BinarySource source_;
  JobKeys keys_;
  CallOrder order_;
  bool is_first_round_ = true;
  std::optional<BundleWriter> bundle_writer_;
};

}  // namespace kassay
