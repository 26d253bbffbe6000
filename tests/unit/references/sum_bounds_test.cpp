#include "tests/unit/references/tensors.h"

namespace kassay::tensors {
namespace {

constexpr int kSumSeeds = 100;

double towards_zero(double x, int last_bit) { return std::ldexp(std::trunc(std::ldexp(x, -last_bit)), last_bit); }

double truncated(double x, int digits) { return x == 0 ? 0 : towards_zero(x, std::ilogb(x) + 1 - digits); }

// As tensor cores do: a block of exact products and the running sum are aligned to the largest, cut, added and cut.
float truncating_dot(const Floats& a, const Floats& b, std::size_t block) {
  double total = 0;
  for (std::size_t first = 0; first < a.size(); first += block) {
    std::vector<double> terms{total};
    double largest = std::max(std::abs(total), 0x1p-126);
    for (std::size_t i = first; i < std::min(first + block, a.size()); ++i) {
      terms.push_back(static_cast<double>(a[i]) * b[i]);
      largest = std::max(largest, std::abs(terms.back()));
    }
    total = 0;
    for (const double term : terms) {
      total += towards_zero(term, std::ilogb(largest) - 23);
    }
    total = truncated(total, 24);
  }
  return static_cast<float>(total);
}

TEST(SumBounds, HoldForSumsAndMeansInAnyOrder) {
  for (int seed = 0; seed < kSumSeeds; ++seed) {
    Source source(seed);
    const Floats x = source.varied(1 + source.below(std::size_t{2} << seed % 11), seed);
    const Expectation sum = expectation_of(value_of("sum(x)", {{"x", tensor(x)}}));
    const Expectation mean = expectation_of(value_of("mean(x)", {{"x", tensor(x)}}));
    const auto count = static_cast<float>(x.size());
    for (int order = 0; order < 4; ++order) {
      ASSERT_TRUE(accepts(sum, {source.sum(x)})) << seed;
      ASSERT_TRUE(accepts(mean, {source.sum(x) / count})) << seed;
      ASSERT_TRUE(accepts(mean, {source.dot(x, Floats(x.size(), 1 / count), order % 2 == 0)})) << seed;
    }
  }
}

TEST(SumBounds, HoldWhenEveryAdditionRoundsTheSameWay) {
  Floats x(1000, 0x1p-24F);
  x[0] = 1;
  const Expectation sum = expectation_of(value_of("sum(x)", {{"x", tensor(x)}}));
  EXPECT_TRUE(accepts(sum, {1}));
  // That is the worst case, so little more gets through.
  EXPECT_FALSE(accepts(sum, {1 - 0x1p-21F}));
}

TEST(SumBounds, HoldForMatrixProductsWithAndWithoutFmaAndBias) {
  for (int seed = 0; seed < kSumSeeds; ++seed) {
    Source source(seed);
    const std::size_t k = 1 + source.below(std::size_t{2} << seed % 9);
    const Floats a = source.varied(k, seed);
    const Floats b = source.varied(k, seed / 5);
    const Floats bias = source.floats(1, -100, 100);
    const Scope scope{{"a", tensor(a)}, {"b", tensor(b)}, {"bias", tensor(bias)}};
    const Expectation product = expectation_of(value_of("a @ b", scope));
    const Expectation biased = expectation_of(value_of("a @ b + bias", scope));
    const Expectation scaled = expectation_of(value_of("0.3 * (a @ b) + bias", scope));
    Floats scaled_a = a;
    for (float& element : scaled_a) {
      element *= 0.3F;
    }
    for (const bool fused : {false, true}) {
      ASSERT_TRUE(accepts(product, {source.dot(a, b, fused)})) << seed;
      ASSERT_TRUE(accepts(biased, {source.dot(a, b, fused) + bias[0]})) << seed;
      ASSERT_TRUE(accepts(biased, {source.dot(a, b, fused, bias[0])})) << seed;
      ASSERT_TRUE(accepts(scaled, {source.dot(scaled_a, b, fused, bias[0])})) << seed;
    }
  }
}

TEST(SumBounds, HoldForTruncatingAccumulationAndTf32) {
  for (int seed = 0; seed < kSumSeeds; ++seed) {
    Source source(seed);
    Floats a = source.varied(1 + source.below(300), seed);
    Floats b = source.varied(a.size(), seed / 5);
    const Scope scope{{"a", tensor(a)}, {"b", tensor(b)}};
    const Expectation product = expectation_of(value_of("a @ b", scope, {.tensor_cores = true}));
    for (const std::size_t block : {1, 4, 16}) {
      ASSERT_TRUE(accepts(product, {truncating_dot(a, b, block)})) << seed;
    }
    for (std::size_t i = 0; i < a.size(); ++i) {
      a[i] = static_cast<float>(truncated(a[i], 11));
      b[i] = static_cast<float>(truncated(b[i], 11));
    }
    const Expectation in_tf32 = expectation_of(value_of("a @ b", scope, {.tf32 = true, .tensor_cores = true}));
    ASSERT_TRUE(accepts(in_tf32, {truncating_dot(a, b, 8)})) << seed;
    ASSERT_TRUE(seed % 25 != 6 || !accepts(product, {truncating_dot(a, b, 8)})) << seed;
  }
}

TEST(SumBounds, HoldForScans) {
  for (int seed = 0; seed < kSumSeeds; ++seed) {
    Source source(seed);
    const Floats x = source.varied(1 + source.below(60), seed);
    Floats reordered;
    Floats by_difference;  // Each prefix is the next less one element.
    for (auto end = x.begin() + 1; end <= x.end(); ++end) {
      reordered.push_back(source.sum({x.begin(), end}));
      by_difference.push_back(end == x.end() ? reordered.back() : source.sum({x.begin(), end + 1}) - *end);
    }
    const Expectation scan = expectation_of(value_of("cumsum(x)", {{"x", tensor(x)}}));
    ASSERT_TRUE(accepts(scan, reordered)) << seed;
    ASSERT_TRUE(accepts(scan, by_difference)) << seed;
  }
}

TEST(SumBounds, RejectALostTermAndAnF16Accumulator) {
  int f16_rejections = 0;
  for (int seed = 0; seed < kSumSeeds; ++seed) {
    Source source(seed);
    const Floats a = source.floats(256, 0.25, 1, DType::kF16);
    const Floats b = source.floats(256, 0.25, 1, DType::kF16);
    const Scope scope{{"a", tensor(a)}, {"b", tensor(b)}};
    const Expectation product = expectation_of(value_of("a @ b", scope, {.tensor_cores = true}));
    Floats short_a = a;
    short_a[source.below(a.size())] = 0;
    ASSERT_FALSE(accepts(product, {source.dot(short_a, b, true)})) << seed;
    ASSERT_FALSE(accepts(expectation_of(value_of("sum(a)", scope)), {source.sum(short_a)})) << seed;
    float narrow = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
      narrow = narrowed(narrow + a[i] * b[i], DType::kF16);
    }
    f16_rejections += accepts(product, {narrow}) ? 0 : 1;
    ASSERT_TRUE(accepts(expectation_of(value_of("a @ b", scope, {.accumulate = DType::kF16})), {narrow})) << seed;
  }
  // One element alone may be right by chance.
  EXPECT_GE(f16_rejections, kSumSeeds * 9 / 10);
}

TEST(SumBounds, RejectATruncatingStore) {
  Source source(1);
  const Floats x = source.floats(64, -1, 1);
  for (const DType dtype : {DType::kF16, DType::kBF16, DType::kE4M3, DType::kE5M2}) {
    const Expectation tripled = expectation_of(value_of("3 * x", {{"x", tensor(x)}}), dtype);
    Floats rounded;
    Floats cut;
    for (const float element : x) {
      rounded.push_back(3 * element);
      cut.push_back(static_cast<float>(truncated(3 * element, format_of(dtype).digits)));
    }
    EXPECT_TRUE(accepts(tripled, rounded)) << name_of(dtype);
    EXPECT_FALSE(accepts(tripled, cut)) << name_of(dtype);
  }
}

TEST(SumBounds, AreZeroOnlyWhileEveryPartialSumIsExact) {
  const Scope scope{{"a", tensor(Floats{1, -2, 3, 4, -1, 2}, {2, 3})}, {"big", tensor({0x1p24F, 1, -0x1p24F})}};
  for (const char* exact : {"sum(a)", "a @ a.T", "2 * (a @ a.T) + 1", "cumsum(a, 1)", "sum(a * a) / 4", "a - a[0]"}) {
    EXPECT_TRUE(expectation_of(value_of(exact, scope, {.tensor_cores = true})).is_exact()) << exact;
  }
  EXPECT_FALSE(accepts(expectation_of(value_of("sum(a)", scope)), {std::nextafter(7.0F, 8.0F)}));
  EXPECT_TRUE(accepts(expectation_of(value_of("sum(big)", scope)), {0}));
}

TEST(SumBounds, AskForSmallerInputsWhereAPartialResultOverflows) {
  const Scope scope{{"x", tensor(Floats(100, 1000))},
                    {"y", tensor(Floats(100, 30))},
                    {"lowest", tensor(std::vector{-0x1p31}, {1}, DType::kI32)}};
  for (const char* expression : {"sum(x)", "mean(x)", "var(y)", "prod(y[:5])", "lowest // -1", "lowest % -1"}) {
    Context context{.precision = {.accumulate = DType::kF16}};
    evaluate(Expression(expression), scope, context);
    EXPECT_GT(context.overflow_bits, 0) << expression;
  }
}

}  // namespace
}  // namespace kassay::tensors
