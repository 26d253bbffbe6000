#include <numbers>

#include "tests/unit/references/tensors.h"

namespace kassay::tensors {
namespace {

constexpr int kRowSeeds = 100;

template <typename Function>
Floats mapped(Floats elements, const Function& function) {
  std::ranges::transform(elements, elements.begin(), function);
  return elements;
}

Floats two_pass_softmax(const Floats& x, Source& source) {
  const float largest = std::ranges::max(x);
  const Floats terms = mapped(x, [&](float element) { return std::exp(element - largest); });
  return mapped(terms, [sum = source.sum(terms)](float term) { return term / sum; });
}

// In base 2 and with a reciprocal, as attention kernels have it.
Floats online_softmax(const Floats& x, Source& source) {
  const Floats scaled = mapped(x, [](float element) { return element * std::numbers::log2e_v<float>; });
  float largest = -std::numeric_limits<float>::infinity();
  float sum = 0;
  for (const float element : source.shuffled(scaled)) {
    const float next = std::max(largest, element);
    sum = sum * std::exp2(largest - next) + std::exp2(element - next);
    largest = next;
  }
  return mapped(scaled, [&](float element) { return std::exp2(element - largest) * (1 / sum); });
}

struct RowMoments {
  float mean = 0;
  float variance = 0;
};

RowMoments two_pass_moments(const Floats& x, Source& source, bool fused) {
  const auto count = static_cast<float>(x.size());
  const float mean = source.sum(x) / count;
  const Floats deviations = mapped(x, [&](float element) { return element - mean; });
  return {mean, source.dot(deviations, deviations, fused) / count};
}

RowMoments one_pass_moments(const Floats& x, Source& source, bool fused) {
  const auto count = static_cast<float>(x.size());
  const float mean = source.sum(x) / count;
  return {mean, source.dot(x, x, fused) / count - mean * mean};
}

RowMoments welford_moments(const Floats& x, Source& source, bool fused) {
  float mean = 0;
  float squares = 0;
  float count = 0;
  for (const float element : source.shuffled(x)) {
    const float delta = element - mean;
    mean += delta / ++count;
    squares = fused ? std::fma(delta, element - mean, squares) : squares + delta * (element - mean);
  }
  return {mean, squares / count};
}

Floats normalised(const Floats& x, RowMoments moments) {
  return mapped(x, [&](float element) { return (element - moments.mean) / std::sqrt(moments.variance + 1e-5F); });
}

TEST(SoftmaxBounds, HoldForTwoPassAndOnlineKernels) {
  for (int seed = 0; seed < kRowSeeds; ++seed) {
    Source source(seed);
    const float scale = std::ldexp(1.0F, seed % 11 - 2);
    const Floats x = mapped(source.varied(1 + source.below(400), seed), [&](float element) { return element * scale; });
    const Expectation softmax = expectation_of(value_of("softmax(x)", {{"x", tensor(x)}}));
    ASSERT_TRUE(accepts(softmax, two_pass_softmax(x, source))) << seed;
    ASSERT_TRUE(accepts(softmax, online_softmax(x, source))) << seed;
    ASSERT_FALSE(accepts(softmax, mapped(online_softmax(x, source), [](float p) { return p * 1.001F; }))) << seed;
  }
}

TEST(SoftmaxBounds, RejectALostTermAndUndeclaredF16) {
  Source source(1);
  const Floats x = source.floats(200, -1, 1);
  const Expectation softmax = expectation_of(value_of("softmax(x)", {{"x", tensor(x)}}));
  const Floats right = two_pass_softmax(x, source);
  EXPECT_FALSE(accepts(softmax, mapped(right, [&](float p) { return p / (1 - right.back()); })));
  const Floats narrow = mapped(right, [](float p) { return narrowed(p, DType::kF16); });
  EXPECT_FALSE(accepts(softmax, narrow));
  EXPECT_TRUE(
      accepts(expectation_of(value_of("softmax(x)", {{"x", tensor(x)}}, {.intermediate = DType::kF16})), narrow));
}

TEST(LayerNormBounds, HoldForTwoPassOnePassAndWelfordKernels) {
  for (int seed = 0; seed < kRowSeeds; ++seed) {
    Source source(seed);
    const Floats x = source.varied(2 + source.below(std::size_t{2} << seed % 9), seed);
    const Expectation variance = expectation_of(value_of("var(x)", {{"x", tensor(x)}}));
    const Expectation norm = expectation_of(value_of("layer_norm(x)", {{"x", tensor(x)}}));
    for (const auto kernel : {two_pass_moments, one_pass_moments, welford_moments}) {
      for (const bool fused : {false, true}) {
        const RowMoments moments = kernel(x, source, fused);
        ASSERT_TRUE(accepts(variance, {moments.variance})) << seed;
        ASSERT_TRUE(accepts(norm, normalised(x, moments))) << seed;
      }
    }
  }
}

TEST(LayerNormBounds, RejectALostTermAndTheWrongDivisor) {
  Source source(1);
  const Floats x = source.floats(512, -1, 1);
  const Expectation norm = expectation_of(value_of("layer_norm(x)", {{"x", tensor(x)}}));
  const RowMoments right = two_pass_moments(x, source, true);
  EXPECT_TRUE(accepts(norm, normalised(x, right)));
  EXPECT_FALSE(accepts(norm, normalised(x, {right.mean - std::ranges::max(x) / 512, right.variance})));
  EXPECT_FALSE(accepts(norm, normalised(x, {right.mean, right.variance * 512 / 511})));
}

TEST(FunctionBounds, HoldForTheF32LibraryAndLittleMore) {
  using Function = float (*)(float);
  const std::vector<std::pair<const char*, Function>> functions{
      {"exp(3 * x)", [](float x) { return std::exp(3 * x); }},
      {"log(x + 2)", [](float x) { return std::log(x + 2); }},
      {"sin(5 * x)", [](float x) { return std::sin(5 * x); }},
      {"tan(x)", [](float x) { return std::tan(x); }},
      {"tanh(x / 3)", [](float x) { return std::tanh(x * (1.0F / 3)); }},
      {"rsqrt(x * x + 0.1)", [](float x) { return 1 / std::sqrt(x * x + 0.1F); }},
      {"silu(x)", [](float x) { return x / (1 + std::exp(-x)); }},
      {"gelu(x)", [](float x) { return x * (0.5F + 0.5F * std::erf(x * 0.70710678F)); }},
      {"abs(x) ** 1.7", [](float x) { return std::pow(std::abs(x), 1.7F); }}};
  const Floats x = Source(1).floats(1000, -1.5, 1.5);
  for (const auto& [expression, function] : functions) {
    const Expectation expected = expectation_of(value_of(expression, {{"x", tensor(x)}}));
    const Floats y = mapped(x, function);
    EXPECT_TRUE(accepts(expected, y)) << expression;
    EXPECT_FALSE(accepts(expected, mapped(y, [](float element) { return element * (1 + 0x1p-18F); }))) << expression;
  }
}

}  // namespace
}  // namespace kassay::tensors
