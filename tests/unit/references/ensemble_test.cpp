#include "references/ensemble.h"

#include <gtest/gtest.h>

#include "references/mismatch.h"
#include "references/student.h"
#include "tests/unit/references/tensors.h"

namespace kassay::tensors {
namespace {

constexpr std::int64_t kEnsembleRows = 16;
constexpr std::int64_t kEnsembleColumns = 64;

TEST(Student, MatchesThePublishedQuantiles) {
  EXPECT_NEAR(student_limit(2, 0.05), 4.303, 0.01);
  EXPECT_NEAR(student_limit(10, 0.01), 3.169, 0.01);
  EXPECT_NEAR(student_limit(30, 0.001), 3.646, 0.01);
}

// Each element has a normal error of 1%, and each row one of 0.1% that its elements share.
Floats noisy(Floats values, std::mt19937_64& random) {
  std::normal_distribution<float> normal;
  float shared = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    shared = i % kEnsembleColumns == 0 ? normal(random) / 1000 : shared;
    values[i] *= 1 + shared + normal(random) / 100;
  }
  return values;
}

// A test of `kinds` times fewer things is that much likelier to raise an alarm, which makes the rate measurable.
Expectation expectation_of_noisy(const Floats& truth, std::mt19937_64& random, double kinds = 1) {
  const Shape shape{kEnsembleRows, kEnsembleColumns};
  const auto function = [&](const NamedValues& /*inputs*/, const RunRequest& request) {
    Runs runs{.truth = {{"y", tensor(truth, shape).tensor()}}, .trace = Trace{}};
    for (int run = 0; run < request.count; ++run) {
      runs.disturbed.push_back({{"y", tensor(noisy(truth, random), shape).tensor()}});
    }
    return runs;
  };
  Context context;
  return run_ensemble(function, {}, {.outputs = {{"y", {shape}}}, .kinds_of_input = kinds}, context).expected.at("y");
}

TEST(Ensemble, RaisesFalseAlarmsAtTheStatedRate) {
  constexpr double kRate = 0.1;
  constexpr int kTries = 600;
  std::mt19937_64 random(1);
  const Floats truth = Source(1).floats(kEnsembleRows * kEnsembleColumns, 1, 2);
  int alarms = 0;
  for (int i = 0; i < kTries; ++i) {
    alarms += accepts(expectation_of_noisy(truth, random, kFalseAlarmRate / kRate), noisy(truth, random)) ? 0 : 1;
  }
  EXPECT_LT(alarms, 1.3 * kRate * kTries);
  EXPECT_GT(alarms, 0.5 * kRate * kTries);
}

TEST(Ensemble, NamesALineWhoseBiasHidesInEachElement) {
  std::mt19937_64 random(2);
  const Floats truth = Source(2).floats(kEnsembleRows * kEnsembleColumns, 1, 2);
  const Expectation expected = expectation_of_noisy(truth, random);
  const auto described = [&](const std::function<float(std::int64_t)>& gain) {
    Floats output = truth;
    for (std::int64_t i = 0; i < std::ssize(output); ++i) {
      output[i] *= gain(i);
    }
    EXPECT_FALSE(accepts(expected, output));
    return diagnose(expected, stored(output).data(), stored(truth).data()).description;
  };
  EXPECT_TRUE(
      described([](auto i) { return i / kEnsembleColumns == 3 ? 1.02F : 1; }).starts_with("row 3 is 2% too large"));
  EXPECT_TRUE(
      described([](auto i) { return i % kEnsembleColumns == 5 ? 0.97F : 1; }).starts_with("column 5 is 3% too small"));
  EXPECT_TRUE(described([](auto) { return 1.005F; }).starts_with("the whole output is 0.5% too large"));
}

}  // namespace
}  // namespace kassay::tensors
