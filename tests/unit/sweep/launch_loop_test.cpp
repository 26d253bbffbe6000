#include <gmock/gmock.h>

#include <csignal>

#include "tests/unit/sweep/fake_worker.h"

namespace kassay {
namespace {

using testing::HasSubstr;

class LaunchLoopTest : public testing::Test {
 protected:
  Outcome outcome() {
    TestData data(invocation, {}, 0, {});
    for (std::size_t kind = 0; kind < data.kind_count(); ++kind) {
      data.prepare(kind);
    }
    data.finish();
    SharedMemory stage;
    return decide(launch_and_check(invocation, data, worker.launcher(), stage, options).record);
  }

  void fail_after(int launches, const Reply& reply) {
    worker.fail = [=](int done) { return done >= launches ? std::optional(reply) : std::nullopt; };
  }

  Invocation invocation = resolve(two_output_variants(1).front());
  FakeWorker worker{invocation};
  SweepOptions options;
};

TEST_F(LaunchLoopTest, ACorrectKernelPassesOnEveryLaunch) {
  const Outcome passed = outcome();
  EXPECT_EQ(passed.verdict, Verdict::kPass);
  EXPECT_EQ(passed.launches, 9);
  EXPECT_LT(passed.outputs.at("z").smallest_error.value(), 1e-6);
}

TEST_F(LaunchLoopTest, AnOutputThatFailsOnlyOnLaterInputsIsReportedToo) {
  worker.spoil = [](const FakeWorker::Launch& launch) {
    launch.y[1] = 77;
    if (launch.number >= 6 && launch.number < 9) {
      launch.z[2] = 77;
    }
  };
  const Outcome wrong = outcome();
  EXPECT_EQ(wrong.verdict, Verdict::kWrong);
  EXPECT_EQ(wrong.signature, "y: wrong values");
  EXPECT_EQ(wrong.outputs.at("z").signature, "z: wrong values");
  EXPECT_THAT(wrong.outputs.at("z").detail, HasSubstr("on wide inputs"));
}

TEST_F(LaunchLoopTest, ARaceThatIsNearlyAlwaysLostIsFlaky) {
  worker.spoil = [](const FakeWorker::Launch& launch) { launch.y[0] += launch.number == 15 ? 0 : 1e30F; };
  EXPECT_EQ(outcome().verdict, Verdict::kFlaky);
}

TEST_F(LaunchLoopTest, AFaultUnderContentionAloneSaysSo) {
  worker.spoil = [](const FakeWorker::Launch& launch) { launch.y[0] += launch.contended ? 100 : 0; };
  const Outcome flaky = outcome();
  EXPECT_EQ(flaky.verdict, Verdict::kFlaky);
  EXPECT_TRUE(flaky.needs_contention);
}

TEST_F(LaunchLoopTest, AWriteBesideAnOutputIsFound) {
  worker.spoil = [](const FakeWorker::Launch& launch) { launch.z[8] = 0; };
  const Outcome wrong = outcome();
  EXPECT_EQ(wrong.signature, "z: guard band overwritten");
  EXPECT_FALSE(wrong.outputs.at("y").wrong);
}

TEST_F(LaunchLoopTest, AWorkerThatSaysOkAndFillsNothingDoesNotPass) {
  fail_after(3, {.body = {{"status", "ok"}}});
  EXPECT_TRUE(is_finding(outcome().verdict));
}

TEST_F(LaunchLoopTest, ADeathIsACrashOnTheInputsThatCausedIt) {
  fail_after(3, {.death = Ending{.signal = SIGSEGV}});
  const Outcome crash = outcome();
  EXPECT_EQ(crash.verdict, Verdict::kCrash);
  EXPECT_EQ(crash.signature, "SIGSEGV");
  EXPECT_EQ(crash.input_kind, "normal");
}

TEST_F(LaunchLoopTest, TheMachinesTroubleIsAnErrorButHidesNoWrongResult) {
  fail_after(3, {.body = status_reply("error", "the disk is full")});
  worker.spoil = [](const FakeWorker::Launch& launch) { launch.y[0] = 77; };
  EXPECT_EQ(outcome().verdict, Verdict::kWrong);
  EXPECT_EQ(outcome().verdict, Verdict::kError);
}

TEST_F(LaunchLoopTest, AWorkerCannotClaimAPass) {
  fail_after(0, {.body = status_reply("pass", "trust me")});
  EXPECT_EQ(outcome().verdict, Verdict::kError);
}

TEST(DecideTest, NoLaunchIsNoPass) { EXPECT_EQ(decide(LaunchRecord()).verdict, Verdict::kInconclusive); }

TEST(DecideTest, OnlyARefusalAtTheFirstLaunchCanBeIntended) {
  LaunchRecord record{.broken = BrokenLaunch{{Verdict::kCrash, "tile too large"}}, .unsupported_if = {"too large"}};
  EXPECT_EQ(decide(record).verdict, Verdict::kUnsupported);
  record.launches.push_back({.right = true});
  EXPECT_EQ(decide(record).verdict, Verdict::kCrash);
}

}  // namespace
}  // namespace kassay
