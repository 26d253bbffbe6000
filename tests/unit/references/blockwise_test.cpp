#include "references/expression/blockwise.h"

#include "tests/unit/references/tensors.h"

namespace kassay::tensors {
namespace {

constexpr std::int64_t kSmallBlock = 100;

// Most axes are 24 long, so that a cut along the wrong one would still fit.
Scope square_operands() {
  Source source(7);
  const auto reals = [&](const Shape& shape) { return tensor(source.floats(element_count(shape), -2, 2), shape); };
  std::vector<int> numbers(std::size_t{24} * 24);
  std::ranges::generate(numbers, [&] { return static_cast<int>(source.below(24)); });
  return {{"a", reals({24, 24})},
          {"b", reals({24, 24})},
          {"t", reals({24, 24, 24})},
          {"v", reals({24})},
          {"n", tensor(std::vector{24}, {}, DType::kI32)},
          {"thin", reals({24, 2})},
          {"i", tensor(numbers, {24, 24}, DType::kI32)}};
}

struct InBlocks {
  ValuePtr value;
  bool was_cut = false;
  std::int64_t largest_result = 0;
};

InBlocks in_blocks(const std::string& text, const Scope& scope, Context& context) {
  Recording recording(scope, context);
  const ValuePtr stand_in = evaluate(Expression(text), recording.scope(), recording.context()).tensor();
  Blockwise blockwise(recording, {stand_in}, kSmallBlock);
  return {blockwise.evaluate(stand_in, context), blockwise.cuts_anything(), blockwise.largest_result()};
}

InBlocks in_blocks(const std::string& text, const Scope& scope) {
  Context context;
  return in_blocks(text, scope, context);
}

void expect_as_whole(const std::string& text, const Value& cut, const Value& whole) {
  ASSERT_EQ(cut.shape, whole.shape) << text;
  ASSERT_EQ(cut.dtype, whole.dtype) << text;
  for (std::int64_t i = 0; i < whole.size(); ++i) {
    const bool same = cut.number(i) == whole.number(i) || (std::isnan(cut.number(i)) && std::isnan(whole.number(i)));
    ASSERT_TRUE(same || std::abs(cut.number(i) - whole.number(i)) < 1e-6 * whole.error(i)) << text << " at " << i;
    ASSERT_TRUE(cut.error(i) == whole.error(i) || std::abs(cut.error(i) / whole.error(i) - 1) < 0.01)
        << text << " at " << i << ": " << cut.error(i) << " for " << whole.error(i);
  }
}

TEST(Blockwise, GivesTheValuesAndBoundsOfAWholeEvaluation) {
  const Scope scope = square_operands();
  for (const char* text : {"a * b + v",
                           "a * v[:, None] - b.T",
                           "softmax(a)",
                           "softmax(a, 0)",
                           "softmax(softmax(a, 0), 1)",
                           "softmax(thin @ thin.T / 4) @ thin",
                           "softmax(where(tril(ones([24, 24])), thin @ thin.T, -inf)) @ thin",
                           "layer_norm(a, v, v)",
                           "sum(b * rms_norm(a), 0)",
                           "sum(t, [0, 2])",
                           "max(t, 1, True) - t",
                           "logsumexp(t, 1) + a",
                           "cumsum(a, 1) + cumsum(b, 0)",
                           "argmax(t, 2)",
                           "sort(a, 0)",
                           "t @ t",
                           "t @ v",
                           "t[:, :, :2] @ thin.T",
                           "thin.T @ t",
                           "transpose(t, [1, 2, 0]) * a",
                           "swapaxes(t, 0, 2) * t",
                           "reshape(exp(t), [24, 576])",
                           "reshape(exp(a), [2, 12, 24])",
                           "broadcast_to(v, [n, n]) * a / n",
                           "einsum('bij,bjk->bki', t, t)",
                           "einsum('bii,b->bi', t, v)",
                           "gelu(a) * take(v, i)",
                           "flip(a + b) + a",
                           "roll(a * b, 1, 0) * a",
                           "concatenate([a + b, a]) * 3",
                           "(i * i >> 2) % 5 == i",
                           "cast(a, f16) + rounded(b * a, bf16)",
                           "a / len(a) - mean(a)"}) {
    const InBlocks cut = in_blocks(text, scope);
    EXPECT_TRUE(cut.was_cut) << text;
    expect_as_whole(text, *cut.value, *value_of(text, scope));
  }
}

// A function that is wrongly listed as one on each element, or along axes, fails here.
TEST(Blockwise, AgreesOnEveryFunctionOfTheLibrary) {
  const Scope scope = square_operands();
  int cut_functions = 0;
  for (const std::string& name : Library::instance().names()) {
    bool was_cut = false;
    for (const char* arguments : {"(a)", "(i)", "(a, b)", "(i, i + 1)", "(t, 0)", "(t, 1)", "(t, -1)", "(i, a, b)"}) {
      ValuePtr whole;
      try {
        whole = value_of(name + arguments, scope);
        Recording recording(scope, Context());
        evaluate(Expression(name + arguments), recording.scope(), recording.context());
      } catch (const ExpressionError&) {
        continue;  // It takes other arguments, or a suite could not give it these.
      }
      const InBlocks cut = in_blocks(name + arguments, scope);
      was_cut = was_cut || cut.was_cut;
      expect_as_whole(name + arguments, *cut.value, *whole);
    }
    cut_functions += was_cut ? 1 : 0;
  }
  EXPECT_GT(cut_functions, 110);
}

TEST(Blockwise, NeverMakesTheScoresOfAnAttentionWhole) {
  const InBlocks cut = in_blocks("softmax(where(tril(ones([24, 24])), thin @ thin.T, -inf)) @ thin", square_operands());
  EXPECT_LE(cut.largest_result, kSmallBlock);
}

TEST(Blockwise, LeavesWholeWhatEveryBlockWouldRepeatOrTheDataDecides) {
  for (const char* text : {"a @ b", "softmax(a, [0, 1])", "cumsum(a)", "(sum(a) > 0 and b) * a"}) {
    EXPECT_FALSE(in_blocks(text, square_operands()).was_cut) << text;
  }
}

TEST(Blockwise, TellsOfAnOverflowInAnyBlock) {
  Floats elements(std::size_t{24} * 24, 1);
  elements.back() = 200;
  Context context;
  EXPECT_TRUE(in_blocks("exp(a)", {{"a", tensor(elements, {24, 24})}}, context).was_cut);
  EXPECT_GT(context.overflow_bits, 0);
}

// The first rows are small whole numbers, whose sums are exact. `flip` needs all of them, and the bias is then added.
TEST(Blockwise, ASumStaysOpenWhereOnlySomeBlocksAreExact) {
  Source source(3);
  Floats elements = source.floats(std::size_t{24} * 24, -2, 2);
  std::fill_n(elements.begin(), 12 * 24, 3);
  const Scope scope{{"a", tensor(elements, {24, 24})}, {"bias", tensor(source.floats(24, -1, 1))}};
  const std::string text = "flip(sum(a, 1)) + bias";
  const InBlocks cut = in_blocks(text, scope);
  EXPECT_TRUE(cut.was_cut);
  expect_as_whole(text, *cut.value, *value_of(text, scope));
}

}  // namespace
}  // namespace kassay::tensors
