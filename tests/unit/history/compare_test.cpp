#include "harness/history/compare.h"

#include <gtest/gtest.h>

#include "tests/unit/history/runs.h"

namespace kassay {
namespace {

using enum Verdict;

// Plays the runs in turn, and gives the last.
RunResults last_of(std::vector<RunResults> runs) {
  Past past;
  for (auto& run : runs) {
    compare_with_past(run, past);
    past.add_results(run, true);
  }
  return runs.back();
}

std::vector<RunResults> nights_of(const std::vector<Verdict>& verdicts) {
  std::vector<RunResults> runs;
  runs.reserve(verdicts.size());
  for (const Verdict verdict : verdicts) {
    runs.push_back(gemm_run(static_cast<int>(runs.size()) + 1, {verdict}));
  }
  return runs;
}

VariantResult after_nights(const std::vector<Verdict>& verdicts) { return last_of(nights_of(verdicts)).variants[0]; }

TEST(Change, IsNamedAfterBothVerdicts) {
  EXPECT_EQ(after_nights({kWrong}).change, "new");
  EXPECT_EQ(after_nights({kPass}).change, "same");
  EXPECT_EQ(after_nights({kPass, kWrong}).change, "new");
  EXPECT_EQ(after_nights({kUnsupported, kWrong}).change, "new");
  EXPECT_EQ(after_nights({kWrong, kWrong}).change, "same");
  EXPECT_EQ(after_nights({kWrong, kCompileAssert}).change, "changed");
  EXPECT_EQ(after_nights({kWrong, kPass}).change, "fixed");
}

TEST(Change, AnotherSignatureIsAnotherFinding) {
  auto runs = nights_of({kPass, kWrong, kWrong});
  runs[2].variants[0].signature = "other";
  const auto variant = last_of(runs).variants[0];
  EXPECT_EQ(variant.change, "changed");
  EXPECT_EQ(variant.was_signature, "wrong");
  EXPECT_EQ(variant.since, runs[2].started);
  EXPECT_EQ(variant.fine_revision, "r1");
}

TEST(Change, NotRunningFixesNothing) {
  for (const Verdict now : {kUnsupported, kError, kCompiled, kInconclusive}) {
    EXPECT_EQ(after_nights({kWrong, now}).change, "changed") << name_of(now);
  }
}

TEST(Change, CompilingFixesOnlyACompileFailure) {
  for (const auto& [before, change] : {std::pair(kWrong, "changed"), std::pair(kCompileError, "fixed")}) {
    auto runs = nights_of({before, kCompiled});
    runs[1].settings.compile_only = true;
    EXPECT_EQ(last_of(runs).variants[0].change, change);
  }
}

TEST(Change, LooksPastNightsThatCouldNotTell) {
  EXPECT_EQ(after_nights({kWrong, kError, kWrong}).change, "same");
  EXPECT_EQ(after_nights({kWrong, kError, kPass}).change, "fixed");
  const auto variant = after_nights({kPass, kPass, kError, kWrong, kError, kWrong});
  EXPECT_EQ(variant.since, "2026-01-04T02:00:00Z");
  EXPECT_EQ(variant.fine_revision, "r2");
}

TEST(Unsteady, TakesMoreThanABreakAndItsFix) {
  EXPECT_FALSE(after_nights({kPass, kWrong, kPass}).unsteady);
  EXPECT_FALSE(after_nights({kPass, kError, kPass, kError, kPass}).unsteady);
  EXPECT_TRUE(after_nights({kPass, kWrong, kPass, kCrash}).unsteady);
}

TEST(Unsteady, OneFlipIsEnoughIfNothingDiffered) {
  auto runs = nights_of({kPass, kWrong});
  runs[0].variants[0].fingerprint = "one";
  runs[1].variants[0].fingerprint = "two";
  EXPECT_FALSE(last_of(runs).variants[0].unsteady);
  runs[1].variants[0].fingerprint = "one";
  EXPECT_TRUE(last_of(runs).variants[0].unsteady);
}

TEST(Creep, IsGrowthTowardsTheBound) {
  const auto crept = [](const std::vector<double>& ratios) {
    auto runs = nights_of(std::vector(ratios.size(), kPass));
    for (std::size_t i = 0; i < runs.size(); ++i) {
      runs[i].variants[0].error_ratio = ratios[i];
    }
    return last_of(runs).variants[0].crept_from.has_value();
  };
  EXPECT_TRUE(crept({0.1, 0.6}));
  EXPECT_TRUE(crept({0.3, 0.36, 0.43, 0.52, 0.62}));
  EXPECT_FALSE(crept({0.98, 0.99}));
  EXPECT_FALSE(crept({0.001, 0.01}));
  EXPECT_FALSE(crept({0.7, 0.2, 0.6, 0.1, 0.8}));
}

TEST(Coverage, IsLostByWhatNoLongerRuns) {
  const auto run = last_of(
      {gemm_run(1, {kPass, kPass, kPass, kWrong, kUnsupported}), gemm_run(2, {kPass, kUnsupported, kCompiled})});
  ASSERT_EQ(run.lost.size(), 3);
  EXPECT_EQ(run.lost[0].now, "unsupported");
  EXPECT_EQ(run.lost[1].now, "not run");
  EXPECT_EQ(run.lost[2].now, "missing");
  EXPECT_EQ(run.lost[2].was, kWrong);
}

TEST(Coverage, AnIntendedLossFailsOneNight) {
  std::vector runs{gemm_run(1, {kPass, kPass, kPass}), gemm_run(2, {kPass, kUnsupported})};
  EXPECT_EQ(exit_status(last_of(runs)), kExitUntold);
  runs.push_back(gemm_run(3, {kPass, kUnsupported}));
  EXPECT_EQ(exit_status(last_of(runs)), kExitFine);
}

TEST(Coverage, IsNotLostByAShard) {
  std::vector runs{gemm_run(1, {kPass, kPass}), gemm_run(2, {kPass})};
  runs[1].shard.count = 2;
  EXPECT_TRUE(last_of(runs).lost.empty());
}

TEST(Coverage, NoNightIsGreenWithoutItsGpu) {
  for (const Verdict fallback : {kPass, kUnsupported, kCompiled, kError}) {
    std::vector runs{gemm_run(1, {kPass, kPass}), gemm_run(2, {kPass, fallback}), gemm_run(3, {kPass, fallback})};
    runs[0].variants[1].device = "NVIDIA H100";
    const auto run = last_of(runs);
    EXPECT_EQ(exit_status(run), kExitUntold);
    ASSERT_EQ(run.lost.size(), 1);
    EXPECT_EQ(run.lost[0].now, "without its GPU");
  }
}

}  // namespace
}  // namespace kassay
