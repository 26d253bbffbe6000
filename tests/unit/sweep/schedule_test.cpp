#include "harness/sweep/schedule.h"

#include <gmock/gmock.h>

#include <thread>

#include "tests/unit/sweep/fake_worker.h"

namespace kassay {
namespace {

using testing::Each;
using testing::Pair;

// Counts each step, and launches on a FakeWorker whose odd builds are wrong.
class FakeSteps : public JobSteps {
 public:
  Job make_job(const Variant& variant, std::size_t index) override {
    const std::lock_guard lock(mutex);
    ++jobs[variant.id];
    return {.index = index, .id = variant.id, .invocation = resolve(variant), .keys = variant.keys};
  }

  bool finish_before_compile(const Job& job) override { return skips(job); }

  BinaryPtr compile(const Job& job) override {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    const std::lock_guard lock(mutex);
    ++compiles[job.keys.binary];
    auto stored =
        std::make_shared<StoredBinary>(Binary{.plan = {{"file", "k"}, {"device", "cuda"}}, .files = {{"k", ""}}});
    stored->hash = job.keys.binary;
    binaries.push_back(stored);
    return stored;
  }

  bool finish_before_launch(const Job& /*job*/, const BinaryPtr& /*binary*/) override { return false; }

  std::shared_ptr<TestData> test_data(const Job& job) override {
    auto data = std::make_shared<TestData>(job.invocation, std::vector<std::string>(), 0, FunctionCaller());
    const std::lock_guard lock(mutex);
    ++draws[job.keys.data];
    return data;
  }

  void launch(const Job& job, const BinaryPtr& binary, const std::shared_ptr<TestData>& data,
              SharedMemory& stage) override {
    EXPECT_EQ(binary->hash, job.keys.binary);
    before_launch(job);
    FakeWorker worker(job.invocation);
    if (job.invocation.params.at("build").get<int>() % 2 == 1) {
      worker.spoil = [](const FakeWorker::Launch& launch) { launch.y[0] = 77; };
    }
    const Verdict verdict =
        decide(launch_and_check(job.invocation, *data, worker.launcher(), stage, {}).record).verdict;
    const std::lock_guard lock(mutex);
    verdicts[job.index] = verdict;
    sizes_launched.push_back(job.invocation.params.at("n"));
  }

  std::size_t gpu_count() override { return 1; }

  std::function<bool(const Job&)> skips = [](const Job& /*job*/) { return false; };
  std::function<void(const Job&)> before_launch = [](const Job& /*job*/) {};

  std::mutex mutex;
  std::map<std::string, int> jobs;
  std::map<std::string, int> compiles;
  std::map<std::string, int> draws;
  std::map<std::size_t, Verdict> verdicts;
  std::vector<std::weak_ptr<const StoredBinary>> binaries;
  std::vector<int> sizes_launched;
};

constexpr std::uint64_t kPlenty = 1U << 30U;

class ScheduleTest : public testing::TestWithParam<int> {
 protected:
  std::vector<Variant> variants = two_output_variants(12);
  SweepOptions options{.jobs = GetParam()};
  FakeSteps steps;
};

TEST_P(ScheduleTest, MakesEachJobBinaryAndReferenceOnce) {
  Schedule schedule(variants, options, kPlenty, steps);
  schedule.run();
  EXPECT_THAT(steps.jobs, testing::AllOf(testing::SizeIs(36), Each(Pair(testing::_, 1))));
  EXPECT_THAT(steps.compiles, testing::AllOf(testing::SizeIs(12), Each(Pair(testing::_, 1))));
  EXPECT_THAT(steps.draws, testing::AllOf(testing::SizeIs(3), Each(Pair(testing::_, 1))));
  for (std::size_t i = 0; i < variants.size(); ++i) {
    EXPECT_EQ(steps.verdicts.at(i),
              variants[i].params.at("build").get<int>() % 2 == 1 ? Verdict::kWrong : Verdict::kPass);
  }
  EXPECT_TRUE(std::ranges::all_of(steps.binaries, [](const auto& binary) { return binary.expired(); }));
}

TEST_P(ScheduleTest, WithNoMemoryToSpareOneSizeEndsBeforeTheNextBegins) {
  Schedule(variants, options, 1, steps).run();
  EXPECT_EQ(steps.verdicts.size(), variants.size());
  EXPECT_EQ(std::unique(steps.sizes_launched.begin(), steps.sizes_launched.end()) - steps.sizes_launched.begin(), 3);
}

TEST_P(ScheduleTest, ResumedJobsNeedNoCompileAndNoReference) {
  options.resume = true;
  steps.skips = [](const Job& job) { return job.index != 7; };
  Schedule(variants, options, kPlenty, steps).run();
  EXPECT_EQ(steps.compiles.size(), 1U);
  EXPECT_EQ(steps.draws.size(), 1U);
}

TEST_P(ScheduleTest, AnExceptionEndsTheSweepAndReachesTheCaller) {
  steps.before_launch = [](const Job& job) {
    if (job.index == 4) {
      throw std::runtime_error("the disk is full");
    }
  };
  EXPECT_THROW(Schedule(variants, options, 1, steps).run(), std::runtime_error);
  EXPECT_LT(steps.verdicts.size(), variants.size());
}

INSTANTIATE_TEST_SUITE_P(Threads, ScheduleTest, testing::Values(1, 3, 16));

}  // namespace
}  // namespace kassay
