#include "references/ensemble.h"
#include "references/mismatch.h"
#include "references/sensitivity.h"
#include "tests/unit/references/tensors.h"

namespace kassay::tensors {
namespace {

constexpr float kQuietNaN = std::numeric_limits<float>::quiet_NaN();
constexpr float kEndless = std::numeric_limits<float>::infinity();

TEST(Expectation, WantsNaNAndInfinityExactlyWhereTheReferenceHasThem) {
  const Expectation expected = expectation_of(value_of("x * 3", {{"x", tensor({kQuietNaN, kEndless, 0.1F})}}));
  EXPECT_TRUE(accepts(expected, {-kQuietNaN, kEndless, 0.3F}));
  EXPECT_FALSE(accepts(expected, {kEndless, kEndless, 0.3F}));
  EXPECT_FALSE(accepts(expected, {kQuietNaN, -kEndless, 0.3F}));
  EXPECT_FALSE(accepts(expected, {kQuietNaN, kQuietNaN, 0.3F}));
  EXPECT_FALSE(accepts(expected, {kQuietNaN, kEndless, -kQuietNaN}));
}

TEST(Expectation, ComparesInAnyOrderOrInPart) {
  const ValuePtr x = tensor({3, -1, 2, 2}).tensor();
  const Expectation unordered = expectation_of(x, DType::kI32, nullptr, true);
  EXPECT_TRUE(accepts(unordered, {2, 3, 2, -1}));
  EXPECT_FALSE(accepts(unordered, {2, 3, 3, -1}));
  const Expectation partial = expectation_of(x, DType::kF32, value_of("arange(4) < 3", {}));
  EXPECT_TRUE(accepts(partial, {3, -1, 2, kQuietNaN}));
  EXPECT_FALSE(accepts(partial, {3, -1, 0, 2}));
}

Expectation opaque_expectation(const char* expression, const Floats& x) {
  const auto function = [&](const NamedValues& inputs, const RunRequest& /*request*/) {
    Value result = *value_of(expression, {{"x", {inputs.at("x")}}});
    result.errors.clear();
    return Runs{.truth = {{"y", share(std::move(result))}}};
  };
  const NamedValues inputs{{"x", tensor(x).tensor()}};
  Context context;
  const EnsembleOptions options{.outputs = {{"y", {function(inputs, {}).truth.at("y")->shape}}}};
  return run_ensemble(function, inputs, options, context).expected.at("y");
}

TEST(OpaqueFunction, AllowsRoundingButNoLostTerm) {
  for (int seed = 0; seed < 20; ++seed) {
    Source source(seed);
    const Floats x = source.varied(200, seed);
    const Expectation expected = opaque_expectation("sum(x)", x);
    EXPECT_TRUE(accepts(expected, {source.sum(x)})) << seed;
    EXPECT_FALSE(accepts(expected, {source.sum(x) - std::ranges::max(x)})) << seed;
  }
}

TEST(OpaqueFunction, TellsALongSumFromALongVector) {
  const Floats x(10000, 0.1F);
  float serial_sum = 0;
  for (const float element : x) {
    serial_sum += element;
  }
  EXPECT_TRUE(accepts(opaque_expectation("sum(x)", x), {serial_sum}));
  const Expectation negated = opaque_expectation("-x", x);
  EXPECT_TRUE(accepts(negated, Floats(x.size(), -0.1F)));
  EXPECT_FALSE(accepts(negated, Floats(x.size(), narrowed(-0.1, DType::kF16))));
}

std::string blind_spot_of(const std::vector<Expectation>& kinds) {
  std::vector<const Expectation*> pointers;
  pointers.reserve(kinds.size());
  for (const Expectation& kind : kinds) {
    pointers.push_back(&kind);
  }
  return measure_sensitivity(pointers).blind_spot;
}

TEST(Sensitivity, FindsAWrongResultThatEveryKindAccepts) {
  const Expectation drowned = expectation_of(value_of("sum(x)", {{"x", tensor({1e9F, 0.3F, -1e9F})}}));
  const Expectation sharp = expectation_of(value_of("sum(x)", {{"x", tensor({1, 0.3F, -1})}}));
  EXPECT_EQ(blind_spot_of({drowned}), "all zeros would pass");
  EXPECT_EQ(blind_spot_of({drowned, sharp}), "");
  const Expectation blurred = expectation_of(value_of("sum(x)", {{"x", tensor({4e5F, 0.3F, -4e5F})}}));
  EXPECT_EQ(blind_spot_of({blurred}), "the reference times 1.25 would pass");
}

TEST(Sensitivity, FindsElementsThatNoKindChecks) {
  const Expectation first = expectation_of(value_of("log(x)", {{"x", tensor({2, -1})}}));
  const Expectation second = expectation_of(value_of("log(x)", {{"x", tensor({-1, 2})}}));
  EXPECT_EQ(blind_spot_of({first}), "the reference gives no bound for 1 of its 2 elements");
  EXPECT_EQ(blind_spot_of({first, second}), "");
  EXPECT_EQ(blind_spot_of({expectation_of(tensor({1, 2}).tensor(), DType::kF32, bool_constant(false))}),
            "its `defined` mask is false everywhere");
}

TEST(Sensitivity, ReportsAnErrorThatIsSeen) {
  const Floats x = Source(1).floats(100, 0, 1);
  const Expectation sum = expectation_of(value_of("sum(x)", {{"x", tensor(x)}}));
  const double smallest = measure_sensitivity({&sum}).smallest_error();
  EXPECT_FALSE(accepts(sum, {static_cast<float>(sum.reference().number(0) * (1 + smallest))}));
  EXPECT_TRUE(accepts(sum, {static_cast<float>(sum.reference().number(0) * (1 + smallest / 2))}));
}

TEST(Mismatch, NamesThePattern) {
  const Scope scope{{"x", tensor(Source(1).floats(64, 1, 2), {8, 8})}};
  const Expectation expected = expectation_of(value_of("x", scope));
  const auto poison = stored(Floats(64, -5));
  const std::vector<std::pair<const char*, std::string>> patterns{
      {"where(arange(8) >= 6, -5, x)", "columns 6-7 never written; 16 of 64 elements are wrong"},
      {"where(arange(8)[:, None] == 3, nan, x)", "row 3 NaN; 8 of 64"},
      {"x * (arange(8) != 2)", "column 2 zero"},
      {"x[[0, 1, 4, 5, 2, 3, 6, 7]]", "rows 2-3 and 4-5 swapped"},
      {"x[:, [0, 1, 2, 3, 0, 1, 2, 3]]", "columns 4-7 hold the values of columns 0-3"},
      {"x[:, [0, 1, 2, 3, 4, 5, 6, 1]]", "column 7 holds the values of column 1"},
      {"x.T", "transposed"},
      {"2 * x", "exactly twice the reference"},
      {"-x", "the reference negated"},
      {"x / 8", "0.125 times the reference"},
      {"x + 3", "the reference +3"},
      {"where(reshape(arange(64), 8, 8) == 21, 9, x)",
       "in row 2, column 5; 1 of 64 elements is wrong; the worst, at [2, 5], is 9"}};
  for (const auto& [fault, pattern] : patterns) {
    const ValuePtr output = value_of(fault, scope);
    const auto actual = stored(Floats(output->reals.begin(), output->reals.end()));
    EXPECT_FALSE(expected.accepts(actual.data())) << fault;
    EXPECT_EQ(diagnose(expected, actual.data(), poison.data()).description.substr(0, pattern.size()), pattern);
  }
}

TEST(Mismatch, GivesNoFactorThatMayBeAnAccident) {
  const Scope scope{{"x", tensor(Source(1).floats(64, 1, 2), {8, 8})}};
  const auto poison = stored(Floats(64, -5));
  for (const auto& [reference, fault] : std::vector<std::pair<const char*, const char*>>{
           {"x", "x * 1.0000006"}, {"x", "x * 1.000003"}, {"x", "x + 0.0000007"}, {"x * 0 + 7", "x * 0 + 1"}}) {
    const ValuePtr output = value_of(fault, scope);
    const auto actual = stored(Floats(output->reals.begin(), output->reals.end()));
    const Mismatch mismatch = diagnose(expectation_of(value_of(reference, scope)), actual.data(), poison.data());
    EXPECT_TRUE(mismatch.description.starts_with("64 of 64 elements are wrong")) << mismatch.description;
  }
}

}  // namespace
}  // namespace kassay::tensors
