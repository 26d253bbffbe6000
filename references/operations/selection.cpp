// Comparisons, and the operations that pick one of their operands.
#include <compare>

#include "references/operations/elementwise.h"

namespace kassay {
namespace {

using Ordering = std::partial_ordering;

ValuePtr compare_values(const ValuePtr& given_a, const ValuePtr& given_b, bool (*test)(Ordering), Context& context) {
  const bool reals = given_a->is_real() || given_b->is_real();
  const RealModel model(context, {given_a.get(), given_b.get()});
  const ValuePtr a = reals ? model.operand(given_a) : given_a;
  const ValuePtr b = reals ? model.operand(given_b) : given_b;
  Value result = make_integer_result(*a, *b, DType::kBool);
  const Stretched left(a, result.shape);
  const Stretched right(b, result.shape);
  for_each_index(std::ssize(result.integers), [&](std::int64_t i) {
    const Ordering order = reals ? left[i].value <=> right[i].value : Ordering(left.integer(i) <=> right.integer(i));
    result.integers[i] = test(order) ? 1 : 0;
    if (!result.errors.empty()) {
      const double doubt = left[i].error + right[i].error;
      const bool close = doubt > 0 && std::abs(left[i].value - right[i].value) <= doubt;
      result.errors[i] = doubt == kInfinity ? kInfinity : static_cast<double>(close && !result.constant);
    }
  });
  return share(std::move(result));
}

// Python's equality, for axis values of any kind. Two spellings of one dtype are equal.
bool same_object(const Object& a, const Object& b, Context& context) {
  if (a.content.index() != b.content.index()) {
    return false;
  }
  if (const auto* text = a.get_if<std::string>()) {
    return *text == b.string() ||
           (parse_tensor_dtype(*text) && parse_tensor_dtype(*text) == parse_tensor_dtype(b.string()));
  }
  if (const auto* list = a.get_if<Object::List>()) {
    return std::ranges::equal(*list, *b.get_if<Object::List>(),
                              [&](const Object& x, const Object& y) { return same_object(x, y, context); });
  }
  return a.is_none() || Object{compare_values(a.tensor(), b.tensor(), std::is_eq, context)}.truth();
}

Object equality(const Call& call, bool wanted) {
  const auto is_tensor = [](const Object& object) { return object.get_if<ValuePtr>() != nullptr; };
  const auto is_bulk = [&](const Object& object) { return is_tensor(object) && object.tensor()->rank() > 0; };
  const auto beside_list = [&](int i) { return is_bulk(call[i]) && call[1 - i].get_if<Object::List>() != nullptr; };
  if ((is_tensor(call[0]) && is_tensor(call[1])) || beside_list(0) || beside_list(1)) {
    return {compare_values(call.tensor(0), call.tensor(1), wanted ? std::is_eq : std::is_neq, call.context)};
  }
  return {bool_constant(same_object(call[0], call[1], call.context) == wanted)};
}

Object membership(const Call& call) {
  if (const auto* text = call[1].get_if<std::string>()) {
    return {bool_constant(text->find(call[0].string()) != std::string::npos)};
  }
  const auto* list = call[1].get_if<Object::List>();
  if (list == nullptr) {
    throw ExpressionError("'in' needs a list on its right");
  }
  return {bool_constant(
      std::ranges::any_of(*list, [&](const Object& item) { return same_object(call[0], item, call.context); }))};
}

struct Choice {
  bool first;
  double error;
};

// `choose(i, a, b)` says which operand gives element i.
template <typename Choose>
Value pick_between(const ValuePtr& given_a, const ValuePtr& given_b, const Value& chooser, Context& context,
                   const Choose& choose) {
  const auto common = with_common_type(given_a, given_b, context);
  const Value& a = *common.first;
  const Value& b = *common.second;
  Value result = make_value(broadcast_shapes(broadcast_shapes(a.shape, b.shape), chooser.shape), a.dtype,
                            a.placeholder || b.placeholder || chooser.placeholder);
  result.constant = a.constant && b.constant && chooser.constant;
  result.computed = a.computed;
  if (result.placeholder) {
    return result;
  }
  // Picked literals keep no type of their own: they take the kernel's.
  if (result.is_real() && a.constant && b.constant && !result.constant && !a.computed) {
    const RealModel model(context, {&a});
    return pick_between(model.operand(common.first), model.operand(common.second), chooser, context, choose);
  }
  result.errors.resize(result.size());
  const Stretched left(common.first, result.shape);
  const Stretched right(common.second, result.shape);
  for_each_index(result.size(), [&](std::int64_t i) {
    const Choice choice = choose(i, left, right);
    const Stretched& chosen = choice.first ? left : right;
    result.errors[i] = std::isnan(choice.error) ? kInfinity : choice.error;
    if (result.is_real()) {
      result.reals[i] = chosen[i].value;
    } else {
      result.integers[i] = chosen.integer(i);
    }
  });
  return result;
}

Object where_operation(const Call& call) {
  const ValuePtr condition = cast_to(call.tensor(0), DType::kBool, call.context);
  const ValuePtr a = call.tensor(1);
  const ValuePtr b = call.tensor(2);
  const Shape shape = broadcast_shapes(broadcast_shapes(a->shape, b->shape), condition->shape);
  const Stretched mask(a->placeholder || b->placeholder ? bool_constant(true) : condition, shape);
  Value result = pick_between(a, b, *condition, call.context, [&](std::int64_t i, const auto& left, const auto& right) {
    const bool first = mask[i].value != 0;
    const Bounded chosen = first ? left[i] : right[i];
    const Bounded other = first ? right[i] : left[i];
    const double either = std::abs(chosen.value - other.value) + chosen.error + other.error;
    return Choice{first, mask[i].error == 0 ? chosen.error : either};
  });
  return {share(std::move(result))};
}

Object extreme_operation(const Call& call, bool largest, bool skips_nan) {
  const ValuePtr a = call.tensor(0);
  const auto choose = [&](std::int64_t i, const Stretched& left, const Stretched& right) {
    const Bounded x = left[i];
    const Bounded y = right[i];
    const bool greater = left.value().is_real() ? x.value > y.value : left.integer(i) > right.integer(i);
    const bool has_nan = std::isnan(x.value) || std::isnan(y.value);
    const bool first = has_nan ? std::isnan(x.value) != skips_nan : greater == largest;
    const bool may_swap = std::abs(x.value - y.value) <= x.error + y.error || x.is_unknown() || y.is_unknown();
    const Bounded chosen = first ? x : y;
    return Choice{first, may_swap ? std::max(x.error, y.error) : chosen.error};
  };
  return {share(pick_between(a, call.tensor(1), *a, call.context, choose))};
}

Object absolute_operation(const Call& call) {
  Value result = *call.tensor(0);
  result.sum = nullptr;
  for (double& element : result.reals) {
    element = std::abs(element);
  }
  for (Integer& element : result.integers) {
    element = element < 0 ? -element : element;
  }
  check_integer_range(result, call.context);
  return {share(std::move(result))};
}

Object sign_bit_operation(const Call& call) {
  const ValuePtr x = call.tensor(0);
  Value result = make_integer_result(*x, *x, DType::kBool);
  result.errors.resize(result.integers.size());
  for_each_index(std::ssize(result.integers), [&](std::int64_t i) {
    const Bounded element = bounded_at(*x, i);
    result.integers[i] = std::signbit(element.value) ? 1 : 0;
    const bool settled = std::abs(element.value) > element.error || (element.reach() == 0 && !x->computed);
    result.errors[i] = settled ? 0 : 1;
  });
  return {share(std::move(result))};
}

void add_selections(Library& library) {
  library.add("equal(a, b)", [](const Call& call) { return equality(call, true); });
  library.add("not_equal(a, b)", [](const Call& call) { return equality(call, false); });
  const auto add_comparison = [&](const char* signature, bool (*test)(Ordering)) {
    library.add(signature, [test](const Call& call) {
      return Object{compare_values(call.tensor(0), call.tensor(1), test, call.context)};
    });
  };
  add_comparison("less(a, b)", std::is_lt);
  add_comparison("less_equal(a, b)", std::is_lteq);
  add_comparison("greater(a, b)", std::is_gt);
  add_comparison("greater_equal(a, b)", std::is_gteq);
  library.add("is_in(x, list)", membership);
  library.define("is_not_in(x, list)", "not is_in(x, list)");

  library.add("logical_not(x)", [](const Call& call) {
    return Object{call[0].get_if<ValuePtr>() == nullptr
                      ? bool_constant(!call[0].truth())
                      : apply_function("invert", {cast_to(call.tensor(0), DType::kBool, call.context)}, call.context)};
  });
  library.define("logical_and(a, b)", "cast(a, bool) & cast(b, bool)");
  library.define("logical_or(a, b)", "cast(a, bool) | cast(b, bool)");
  library.define("logical_xor(a, b)", "cast(a, bool) ^ cast(b, bool)");
  library.define("isinf(x)", "abs(x) == inf");
  library.define("isfinite(x)", "abs(x) < inf");
  library.define("isnan(x)", "~(abs(x) <= inf)");

  library.add("where(condition, a, b)", where_operation);
  library.add("maximum(a, b)", [](const Call& call) { return extreme_operation(call, true, false); });
  library.add("minimum(a, b)", [](const Call& call) { return extreme_operation(call, false, false); });
  library.add("fmax(a, b)", [](const Call& call) { return extreme_operation(call, true, true); });
  library.add("fmin(a, b)", [](const Call& call) { return extreme_operation(call, false, true); });
  library.add("abs|absolute|fabs(x)", absolute_operation);
  library.add("signbit(x)", sign_bit_operation);
  library.define("clip|clamp(x, min=None, max=None)",
                 "(x if min == None else maximum(x, min)) if max == None else minimum(clip(x, min), max)");
  library.define("relu(x)", "maximum(x, 0)");
  library.define("sign(x)", "where(x > 0, 1, where(x < 0, -1, x))");
  library.define("copysign(a, b)", "where(signbit(b), -abs(a), abs(a))");
}

const OperationSet kSelections(add_selections);

}  // namespace
}  // namespace kassay
