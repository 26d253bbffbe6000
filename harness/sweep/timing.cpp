#include "harness/sweep/timing.h"

#include <benchmark/benchmark.h>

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

Timing time_kernel(const Launcher& launch, const Json& memory) {
  static std::mutex library_mutex;  // Its list of benchmarks is global.
  const std::lock_guard lock(library_mutex);
  Timing timing;
  // After a failure the library is told of a long time, so that it stops.
  const auto seconds_for = [&](std::int64_t iterations) {
    if (timing.failure) {
      return 1.0;
    }
    timing.launches += iterations;
    Reply reply = launch({{"op", "time"}, {"memory", memory}, {"iterations", iterations}});
    if (!reply.ok()) {
      timing.failure = std::move(reply);
      return 1.0;
    }
    return std::max(reply.body.value("seconds", 0.0), kShortestLaunch * static_cast<double>(iterations));
  };
  const auto measure = [&](benchmark::State& state) {
    while (state.KeepRunningBatch(state.max_iterations)) {
      state.SetIterationTime(seconds_for(state.max_iterations));
    }
  };
  benchmark::ClearRegisteredBenchmarks();
  benchmark::RegisterBenchmark("kernel", measure)
      ->UseManualTime()
      ->MinTime(kTimedSeconds)
      ->Repetitions(kTimedRepetitions);
  FastestRun reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter, "kernel");
  if (!timing.failure && std::isfinite(reporter.seconds)) {
    timing.seconds = reporter.seconds;
  }
  return timing;
}

}  // namespace kassay
