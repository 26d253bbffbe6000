#include <benchmark/benchmark.h>

#include "harness/sweep/launch_loop.h"

namespace kassay {
namespace {

constexpr double kTimedSeconds = 0.02;
constexpr int kTimedRepetitions = 3;
// The worker's clock may give zero for an empty kernel, and the library would then never stop.
constexpr double kShortestLaunch = 1e-7;

class FastestRun : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const auto& run : runs) {
      if (run.run_type == Run::RT_Iteration && run.iterations > 0) {
        seconds = std::min(seconds, run.real_accumulated_time / static_cast<double>(run.iterations));
      }
    }
  }

  double seconds = kInfinity;
};

}  // namespace

std::optional<double> time_kernel(const TestData& data, const Launcher& launch, SharedMemory& stage) {
  static std::mutex library_mutex;  // Its list of benchmarks is global.
  const std::lock_guard lock(library_mutex);
  const auto normal = std::ranges::find(data.cases(), InputKind::kNormal, &TestCase::kind);
  const Json memory = stage_case(normal != data.cases().end() ? *normal : data.cases().front(), 1, stage);
  bool failed = false;
  const auto measure = [&](benchmark::State& state) {
    while (state.KeepRunningBatch(state.max_iterations)) {
      const Reply reply =
          failed ? Reply() : launch({{"op", "time"}, {"memory", memory}, {"iterations", state.max_iterations}});
      failed = !reply.ok();
      state.SetIterationTime(failed ? 1
                                    : std::max(reply.body.value("seconds", 0.0),
                                               kShortestLaunch * static_cast<double>(state.max_iterations)));
    }
  };
  benchmark::ClearRegisteredBenchmarks();
  benchmark::RegisterBenchmark("kernel", measure)
      ->UseManualTime()
      ->MinTime(kTimedSeconds)
      ->Repetitions(kTimedRepetitions);
  FastestRun reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter, "kernel");
  return failed || !std::isfinite(reporter.seconds) ? std::nullopt : std::optional(reporter.seconds);
}

}  // namespace kassay
