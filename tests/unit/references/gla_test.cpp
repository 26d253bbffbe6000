#include "tests/unit/references/tensors.h"

namespace kassay::tensors {
namespace {

// Two sequences and two heads, and different sizes for keys and values, so that a mixed-up axis shows.
class GlaTest : public ::testing::Test {
 protected:
  static constexpr int kBatch = 2;
  static constexpr int kSteps = 5;
  static constexpr int kHeads = 2;
  static constexpr int kKeys = 3;
  static constexpr int kValues = 4;

  GlaTest() {
    Source source(1);
    for (const std::string name : {"q", "k", "v", "g", "do"}) {
      const int width = name == "v" || name == "do" ? kValues : kKeys;
      const Shape shape{kBatch, kSteps, kHeads, width};
      const Floats elements = source.floats(element_count(shape), -1, name == "g" ? 0 : 1);
      inputs_[name].assign(elements.begin(), elements.end());
      scope_[name] = tensor(elements, shape);
    }
  }

  // The sum over earlier steps, with no state: not the recurrence that the reference uses.
  template <typename Real>
  [[nodiscard]] std::vector<Real> plain_output(Real scale) const {
    const auto at = [&](const char* name, int index) { return static_cast<Real>(inputs_.at(name)[index]); };
    std::vector<Real> output(inputs_.at("v").size());
    for (int row = 0; row < kBatch * kSteps * kHeads; ++row) {
      for (int d = 0; d < kKeys; ++d) {
        Real gate = 0;
        for (int back = 0; back <= row / kHeads % kSteps; ++back) {
          const int earlier = row - back * kHeads;
          const Real score = scale * at("q", row * kKeys + d) * std::exp(gate) * at("k", earlier * kKeys + d);
          for (int e = 0; e < kValues; ++e) {
            output[row * kValues + e] += score * at("v", earlier * kValues + e);
          }
          gate += at("g", earlier * kKeys + d);
        }
      }
    }
    return output;
  }

  double loss_with(double& input, double change) {
    const double original = std::exchange(input, input + change);
    const std::vector<double> output = plain_output(0.7);
    input = original;
    double loss = 0;
    for (std::size_t i = 0; i < output.size(); ++i) {
      loss += output[i] * inputs_.at("do")[i];
    }
    return loss;
  }

  std::map<std::string, std::vector<double>> inputs_;
  Scope scope_;
};

TEST_F(GlaTest, OutputMatchesAPlainLoop) {
  const ValuePtr output = value_of("gla(q, k, v, g)", scope_);
  const std::vector<double> expected = plain_output(1 / std::sqrt(double{kKeys}));
  ASSERT_EQ(output->size(), std::ssize(expected));
  for (std::size_t i = 0; i < expected.size(); ++i) {
    EXPECT_NEAR(output->reals[i], expected[i], 1e-14) << i;
  }
}

TEST_F(GlaTest, BoundHoldsInF32AndIsTight) {
  const Expectation expected = expectation_of(value_of("gla(q, k, v, g, scale=0.7)", scope_));
  EXPECT_TRUE(accepts(expected, plain_output(0.7F)));
  EXPECT_FALSE(accepts(expected, plain_output(0.7001F)));
}

TEST_F(GlaTest, GradientsMatchFiniteDifferences) {
  constexpr double kChange = 1e-5;
  for (const std::string name : {"q", "k", "v", "g"}) {
    const ValuePtr gradient = value_of("gla_d" + name + "(q, k, v, g, do, scale=0.7)", scope_);
    std::vector<double>& input = inputs_.at(name);
    ASSERT_EQ(gradient->size(), std::ssize(input));
    for (std::size_t i = 0; i < input.size(); ++i) {
      const double slope = (loss_with(input[i], kChange) - loss_with(input[i], -kChange)) / (2 * kChange);
      EXPECT_NEAR(gradient->reals[i], slope, 1e-8) << name << i;
    }
  }
}

TEST_F(GlaTest, OnlyStateWidensJustTheStepsThatAStateReaches) {
  const Precision tf32{.tf32 = true};
  const ValuePtr all = value_of("gla(q, k, v, g, chunk=3)", scope_, tf32);
  const ValuePtr state = value_of("gla(q, k, v, g, chunk=3, only_state=True)", scope_, tf32);
  const ValuePtr none = value_of("gla(q, k, v, g, chunk=3)", scope_);
  for (std::int64_t i = 0; i < all->size(); ++i) {
    EXPECT_LT(state->errors[i], all->errors[i]) << i;
    if (i / kValues / kHeads % kSteps < 3) {
      EXPECT_NEAR(state->errors[i], none->errors[i], none->errors[i] / 1e6) << i;
    } else {
      EXPECT_GT(state->errors[i], 5 * none->errors[i]) << i;
    }
  }
}

TEST_F(GlaTest, RefusesShapesThatDoNotFit) { EXPECT_THROW(value_of("gla(q, v, k, g)", scope_), ExpressionError); }

}  // namespace
}  // namespace kassay::tensors
