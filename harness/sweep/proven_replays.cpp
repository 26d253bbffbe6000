// The part of JobRunner that spares a DSL's kernel its runtime. A binary that has passed there, and then given the same
// bits when kassay launched it, is kept in the cache. Later runs replay it, and take only a pass from that.
#include "harness/support/hash.h"
#include "harness/sweep/job_runner.h"
#include "harness/toolchains/kept_kernels.h"

namespace kassay {
namespace {

Job as_replayed(Job job) {
  job.route.purpose = Purpose::kReplay;
  return job;
}

}  // namespace

// A runtime's times include its Python, so they would not compare with a replay's.
bool may_prove_replay(const KernelSpec& kernel, const SweepOptions& options) {
  return options.reuses_kernels && !options.time && kernel.descriptor->plans_in_runtime && !kernel.call;
}

// Empty for a job that is never replayed so.
std::string JobRunner::key_of_proof(const Job& job) {
  if (!job.route.in_runtime() || !may_prove_replay(job.invocation.suite->kernel, options_)) {
    return "";
  }
  // Only the runtime can show what earlier calls do, and the seed chooses those.
  const Isolation isolation = order_.isolation_for(job);
  const std::uint64_t seed = isolation == Isolation::kNone ? 0 : options_.settings.seed;
  return Hasher()
      .add("proven replay")
      .add(source_.key_for(job))
      .add(environment_identity())
      .add(dump_json({static_cast<int>(isolation), seed}))
      .digest();
}

std::optional<JobRunner::Finished> JobRunner::replay_if_proven(const Job& job, TestData& data, SharedMemory& stage) {
  const std::string key = key_of_proof(job);
  auto proven = key.empty() ? std::nullopt : resources_.compilers.cache().find(key);
  if (!proven) {
    return std::nullopt;
  }
  try {
    Finished finished =
        launch_with_fair_timing(as_replayed(job), store(job, std::move(*proven)), data, stage, Isolation::kNone);
    finished.result.fingerprint.clear();  // As from the runtime.
    return finished.result.verdict == Verdict::kPass ? std::optional(std::move(finished)) : std::nullopt;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

void JobRunner::try_to_prove_replay(const Job& job, const Finished& in_runtime, TestData& data, SharedMemory& stage) {
  const std::string key = key_of_proof(job);
  if (key.empty() || in_runtime.result.verdict != Verdict::kPass || in_runtime.binary->binary.plan.is_null()) {
    return;
  }
  SweepOptions once = options_;
  once.settings.launches = 1;
  once.dump = Keep::kNothing;
  try {
    WorkerPool::Lease no_worker;
    const Launches replayed =
        replay(as_replayed(job), *in_runtime.binary, resources_.devices, no_worker, data, stage, once);
    if (replayed.output_hash == in_runtime.result.output_hash && decide(replayed.record).verdict == Verdict::kPass) {
      Binary binary = in_runtime.binary->with_files();
      binary.depends = in_runtime.binary_depends;
      resources_.compilers.cache().store(key, binary);
    }
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
    // The GPU may take only one process. The runtime's verdict stands.
  }
}

}  // namespace kassay
