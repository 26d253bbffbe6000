#include "tests/unit/references/tensors.h"

namespace kassay::tensors {
namespace {

std::string complaint_about(const std::string& expression) {
  try {
    value_of(expression, {{"weights", tensor(Floats(6, 1), {2, 3})}});
  } catch (const ExpressionError& error) {
    return error.what();
  }
  return "no complaint";
}

TEST(ExpressionErrors, SayWhatIsWrong) {
  const std::vector<std::pair<std::string, const char*>> complaints{
      {"", "expected a value, but the expression ends"},
      {"(1 + 2", "expected ')'"},
      {"1 2", "expected an operator, but found '2'"},
      {"1 $ 2", "found '$'"},
      {"1 if 2", "expected 'else'"},
      {"'open", "a quote is not closed"},
      {"1.2.3", "'1.2.3' is not a number"},
      {std::string(200, '(') + "1", "nested more than 100 deep"},
      {std::string(70000, '1'), "at most 65536 characters"},
      {"wieghts", "did you mean 'weights'?"},
      {"sofmax(weights)", "did you mean 'softmax'?"},
      {"sum(weights, axes=0)", "did you mean 'axis'?"},
      {"sum(weights, 0, axis=0)", "got 'axis' twice"},
      {"sum()", "needs the argument 'x'"},
      {"exp(1, 2)", "takes at most 1"},
      {"sum(weights, 2)", "axis 2 is out of range"},
      {"weights + weights.T", "[2, 3] and [3, 2] do not broadcast"},
      {"weights @ weights", "do not match"},
      {"einsum('ij,jk', weights, weights)", "has size 2 here and 3 elsewhere"},
      {"reshape(weights, 4)", "cannot reshape"},
      {"weights[2]", "an index outside an axis of size 2"},
      {"weights[0, 0, 0]", "too many indices"},
      {"weights[::0]", "a step other than zero"},
      {"weights[weights > 0]", "an index must be an integer"},
      {"weights & 1", "need integers"},
      {"1 // 0", "division by zero"},
      {"cast(weights, 'f17')", "unknown dtype"},
      {"zeros([1 << 20, 1 << 20])", "past the limit"}};
  for (const auto& [expression, complaint] : complaints) {
    const std::string actual = complaint_about(expression);
    EXPECT_NE(actual.find(complaint), std::string::npos) << actual << ", not " << complaint;
  }
}

}  // namespace
}  // namespace kassay::tensors
