#include "references/expression/cut_rules.h"

#include <set>

#include "references/expression/recording.h"

namespace kassay {
namespace {

using Names = std::set<std::string_view>;

// Functions that are expressions of these need no entry.
bool works_on_each_element(const std::string& name) {
  static const Names kNames{
      "abs",         "absolute",      "acos",        "add",          "arccos",  "arcsin",      "arctan",
      "arctan2",     "asin",          "astype",      "atan",         "atan2",   "bitwise_and", "bitwise_count",
      "bitwise_not", "bitwise_or",    "bitwise_xor", "cast",         "cbrt",    "ceil",        "cos",
      "cosh",        "divide",        "equal",       "erf",          "erfc",    "exp",         "exp2",
      "expm1",       "fabs",          "floor",       "floor_divide", "fmax",    "fmin",        "fmod",
      "greater",     "greater_equal", "invert",      "left_shift",   "less",    "less_equal",  "log",
      "log10",       "log1p",         "log2",        "logical_not",  "maximum", "minimum",     "mod",
      "multiply",    "negative",      "not_equal",   "popcount",     "pow",     "power",       "remainder",
      "right_shift", "rint",          "round",       "rounded",      "rsqrt",   "sigmoid",     "signbit",
      "sin",         "sinh",          "sqrt",        "subtract",     "tan",     "tanh",        "to",
      "true_divide", "trunc",         "trunc_div",   "where"};
  return kNames.contains(name);
}

// Their second argument names the axes that they work along.
bool works_along_axes(const std::string& name) {
  static const Names kNames{"amax",    "amin",   "argmax",    "argmin", "argsort", "cummax", "cummin",
                            "cumprod", "cumsum", "logsumexp", "max",    "mean",    "min",    "nanmax",
                            "nanmin",  "prod",   "softmax",   "sort",   "sum",     "var"};
  return kNames.contains(name);
}

bool only_reshapes(const Step& step) {
  static const Names kNames{"expand_dims", "reshape", "squeeze", "unsqueeze", "view"};
  if (step.name != "subscript") {
    return kNames.contains(step.name);
  }
  return std::ranges::all_of(*step.arguments[1].get_if<Object::List>(), [](const Object& index) {
    const auto* slice = index.get_if<Slice>();
    return index.is_none() || index.get_if<Ellipsis>() != nullptr ||
           (slice != nullptr && !slice->start && !slice->stop && !slice->step);
  });
}

// The operand's axis that broadcasts to `axis` of the result, unless it is stretched there.
std::optional<int> broadcast_axis(const Value& operand, const Value& result, int axis) {
  const int own = axis - result.rank() + operand.rank();
  return own >= 0 && operand.shape[own] != 1 ? std::optional(own) : std::nullopt;
}

std::optional<int> reshaped_axis(const Value& operand, const Value& result, int axis) {
  const std::int64_t stride = dense_strides(result.shape)[axis];
  const Shape strides = dense_strides(operand.shape);
  for (int own = 0; own < operand.rank(); ++own) {
    if (strides[own] == stride && operand.shape[own] == result.shape[axis]) {
      return own;
    }
  }
  return std::nullopt;
}

std::optional<int> untouched_axis(const Call& call, const Value& result, int axis) {
  const int rank = call.tensor(0)->rank();
  const std::vector<int> touched = call.axes(1, rank);
  std::vector<std::optional<int>> of_result;
  for (int own = 0; own < rank; ++own) {
    if (std::ranges::count(touched, own) == 0) {
      of_result.emplace_back(own);
    } else if (result.rank() == rank) {
      of_result.emplace_back();
    }
  }
  return std::ssize(of_result) == result.rank() ? of_result[axis] : std::nullopt;
}

// The axis of the first argument that becomes `axis`, for an operation on one tensor.
std::optional<int> source_axis(const Step& step, int axis) {
  Context unused;
  const Call call{step.arguments, unused};
  const int rank = step.result->rank();
  if (works_along_axes(step.name)) {
    return untouched_axis(call, *step.result, axis);
  }
  if (step.name == "transpose" || step.name == "permute") {
    return call[1].is_none() ? rank - 1 - axis : call.axes(1, rank)[axis];
  }
  if (step.name == "swapaxes") {
    const int first = call.axis(1, rank);
    const int second = call.axis(2, rank);
    return axis == first || axis == second ? first + second - axis : axis;
  }
  return only_reshapes(step) ? reshaped_axis(*call.tensor(0), *step.result, axis) : std::nullopt;
}

std::optional<CutRule> product_rule(const Value& a, const Value& b, const Value& result, int axis) {
  if (a.rank() < 2) {
    return std::nullopt;
  }
  if (b.rank() == 1) {
    return CutRule{{axis, std::nullopt}};
  }
  const int from_end = result.rank() - axis;
  return CutRule{{from_end == 1 ? std::nullopt : broadcast_axis(a, result, axis),
                  from_end == 2 ? std::nullopt : broadcast_axis(b, result, axis)}};
}

std::optional<CutRule> einsum_rule(std::string equation, const std::vector<ValuePtr>& operands, int axis) {
  std::erase(equation, ' ');
  const auto arrow = equation.find("->");
  if (arrow == std::string::npos || equation.find('.') != std::string::npos) {
    return std::nullopt;
  }
  const char label = equation[arrow + 2 + axis];
  CutRule rule;
  std::size_t start = 0;
  for (const ValuePtr& operand : operands) {
    const std::string labels = equation.substr(start, operand->rank());
    if (std::ranges::count(labels, label) > 1) {
      return std::nullopt;
    }
    const auto own = labels.find(label);
    const bool has_it = own != std::string::npos && operand->shape[own] != 1;
    rule.axes.push_back(has_it ? std::optional(static_cast<int>(own)) : std::nullopt);
    start += labels.size() + 1;
  }
  return rule;
}

// A list may stand for a tensor, and then has no one axis to cut.
bool holds_lists(const std::vector<Object>& objects) {
  return std::ranges::any_of(objects, [](const Object& one) { return one.get_if<Object::List>() != nullptr; });
}

}  // namespace

std::optional<CutRule> cut_rule(const Step& step, int axis) {
  const std::vector<ValuePtr> operands = tensors_in(step.arguments);
  const bool is_plain = !holds_lists(step.arguments);
  CutRule rule{std::vector<std::optional<int>>(operands.size())};
  if (is_plain && (step.function == nullptr || works_on_each_element(step.name))) {
    std::ranges::transform(operands, rule.axes.begin(),
                           [&](const ValuePtr& operand) { return broadcast_axis(*operand, *step.result, axis); });
    return rule;
  }
  if (is_plain && (step.name == "matmul" || step.name == "dot" || step.name == "bmm")) {
    return product_rule(*operands[0], *operands[1], *step.result, axis);
  }
  if (step.name == "einsum" && !holds_lists(*step.arguments[1].get_if<Object::List>())) {
    return einsum_rule(step.arguments[0].string(), operands, axis);
  }
  if (step.arguments[0].get_if<ValuePtr>() == nullptr) {
    return std::nullopt;
  }
  if (step.name == "broadcast_to") {
    rule.axes[0] = broadcast_axis(*operands[0], *step.result, axis);
    rule.way = CutRule::Way::kBroadcast;
    return rule;
  }
  rule.axes[0] = source_axis(step, axis);
  rule.way = only_reshapes(step) ? CutRule::Way::kReshape : CutRule::Way::kSameCall;
  return rule.axes[0] ? std::optional(rule) : std::nullopt;
}

}  // namespace kassay
