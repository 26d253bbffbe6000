#include <gmock/gmock.h>

#include "harness/sweep/decide.h"

namespace kassay {
namespace {

// y was wrong on each launch that is not `right`.
Outcome outcome_of_launches(std::vector<CheckedLaunch> launches) {
  return decide(LaunchRecord{.launches = std::move(launches), .faults = {{.fault = {"y", "wrong values"}}}});
}

TEST(LaunchConditionsTest, FailingWheneverInputsAreLateIsTheWrongStream) {
  const CheckedLaunch late{.late = true};
  const Outcome outcome = outcome_of_launches({{.right = true}, late, {.right = true}, late, late});
  EXPECT_EQ(outcome.verdict, Verdict::kWrong);
  EXPECT_EQ(outcome.signature, "y: wrong stream");
}

TEST(LaunchConditionsTest, OneFailureWithLateInputsMayBeARace) {
  const Outcome outcome = outcome_of_launches({{.right = true}, {.late = true}, {.right = true, .late = true}});
  EXPECT_EQ(outcome.verdict, Verdict::kFlaky);
  EXPECT_EQ(outcome.signature, "y: wrong values");
  EXPECT_THAT(outcome.detail, testing::Not(testing::HasSubstr("first launch")));
}

TEST(LaunchConditionsTest, TheMachinesTroubleHidesNoStrayRead) {
  const LaunchRecord record{.broken = BrokenLaunch{{Verdict::kError, "the disk is full"}},
                            .stray_read = StrayRead{.arg = "x", .cause = "SIGSEGV"}};
  EXPECT_EQ(decide(record).signature, "x: read past its end");
}

}  // namespace
}  // namespace kassay
