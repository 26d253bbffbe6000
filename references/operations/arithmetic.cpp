#include "references/matrix.h"
#include "references/operations/elementwise.h"
#include "references/operations/integers.h"
#include "references/operations/sums.h"

namespace kassay {
namespace {

// 0 * inf is NaN, but an exact operand adds no error.
double scaled_error(double factor, double error) { return error == 0 ? 0 : std::abs(factor) * error; }

bool is_power_of_two(double x) {
  int exponent = 0;
  return std::abs(std::frexp(x, &exponent)) == 0.5;
}

bool is_normal_in(const Format& format, double x) {
  return format.round(x) == x && (x == 0 || std::abs(x) >= format.smallest_normal());
}

// The share of `drift` that the operand's errors do not hold already.
double uncounted_drift(const Value& value, double drift) {
  return value.sum && !value.sum->exact ? drift - value.sum->drift : drift;
}

// The terms of both operands form one sum, which the kernel may add in any order: a bias may start the accumulator.
ValuePtr add_reals(const ValuePtr& a, const ValuePtr& b, double sign, Context& context) {
  const RealModel model(context, {a.get(), b.get()});
  Value result = model.make_result(broadcast_shapes(a->shape, b->shape));
  if (result.placeholder) {
    return share(std::move(result));
  }
  const Stretched left(model.operand(a), result.shape);
  const Stretched right(model.operand(b), result.shape);
  OpenSum sum{.magnitudes = Array<double>(result.size()), .drift = model.unit()};
  for_each_index(result.size(), [&](std::int64_t i) { sum.magnitudes[i] = left.magnitude(i) + right.magnitude(i); });
  int exact_digits = model.working().digits;
  if (a->sum || b->sum) {
    const SumModel accumulator(model);
    sum.drift = std::max(sum.drift, accumulator.step()) + (a->sum ? a->sum->drift : 0) + (b->sum ? b->sum->drift : 0);
    exact_digits = std::min(exact_digits, accumulator.format().digits) - 2;
  }
  const auto left_quantum = exact_quantum(left.value());
  if (const auto right_quantum = left_quantum ? exact_quantum(right.value()) : std::nullopt) {
    sum.quantum = std::min(*left_quantum, *right_quantum);
    const double excess = std::log2(largest_magnitude(sum.magnitudes)) - sum.quantum - exact_digits;
    sum.exact = excess < 0 && sum.quantum >= model.working().min_exponent;
    model.note_inexact(result.constant ? 0 : excess);
  }
  const double left_drift = uncounted_drift(left.value(), sum.drift);
  const double right_drift = uncounted_drift(right.value(), sum.drift);
  for_each_index(result.size(), [&](std::int64_t i) {
    Bounded total{left[i].value + sign * right[i].value, left[i].error + right[i].error};
    if (!sum.exact && sum.magnitudes[i] + total.error > 0) {
      total.error +=
          left_drift * left.magnitude(i) + right_drift * right.magnitude(i) + sum.drift * total.error + model.tiny();
    }
    set_bounded(result, i, model.settle(total, left[i], right[i]));
  });
  result.sum = result.constant ? nullptr : std::make_shared<const OpenSum>(std::move(sum));
  return share(std::move(result));
}

// A kernel may scale the terms of a sum rather than the total. An exact sum then stays exact only if those do.
ValuePtr before_scaling(const ValuePtr& value, const ValuePtr& factor, bool divides, Context& context) {
  if (!value->sum || !value->sum->exact || factor->placeholder) {
    return value;
  }
  const RealModel model(context, {value.get(), factor.get()});
  const ValuePtr scale = model.operand(factor);
  if (scale->errors.empty() && divides && std::ranges::all_of(scale->reals, is_power_of_two)) {
    return value;
  }
  if (scale->errors.empty() && !divides &&
      SumModel(model, SumModel::Unit::kMatrix)
          .is_exact(largest_magnitude(value->sum->magnitudes) * largest_magnitude(scale->reals),
                    value->sum->quantum + quantum_of(scale->reals))) {
    return value;
  }
  Value rounded = *value;
  rounded.errors.resize(rounded.reals.size());
  const OpenSum& sum = *value->sum;
  const double drift = sum.scaled_drift ? std::min(sum.scaled_drift(), sum.drift) : sum.drift;
  for_each_index(rounded.size(), [&](std::int64_t i) {
    rounded.errors[i] = value->error(i) + (std::isfinite(value->reals[i]) ? drift * sum.magnitudes[i] : 0);
  });
  rounded.sum = std::make_shared<const OpenSum>(OpenSum{sum.magnitudes, sum.drift});
  return share(std::move(rounded));
}

// `alpha * matmul(a, b) + c` is still one sum.
void keep_sum_open(Value& result, const Value& sum, double factor) {
  if (!result.placeholder && sum.shape == result.shape && std::isfinite(factor)) {
    OpenSum scaled = *sum.sum;
    for (double& magnitude : scaled.magnitudes) {
      magnitude *= std::abs(factor);
    }
    scaled.quantum += quantum_of({factor});
    result.sum = std::make_shared<const OpenSum>(std::move(scaled));
  }
}

bool is_one_number(const Value& value) { return !value.placeholder && value.size() == 1; }

// An inexact product counts two roundings, since a kernel may group three factors the other way.
Bounded multiply_rule(Bounded a, Bounded b, const RealModel& model) {
  const Bounded product{a.value * b.value, scaled_error(a.reach(), b.error) + scaled_error(b.value, a.error)};
  const bool exact = product.error == 0 && is_normal_in(model.working(), product.value) &&
                     (model.working().digits < 53 || std::fma(a.value, b.value, -product.value) == 0);
  return exact ? product : model.round(product, 2);
}

// A kernel may multiply by the reciprocal, and an approximate division is within two ulps.
Bounded divide_rule(Bounded a, Bounded b, const RealModel& model) {
  const double quotient = a.value / b.value;
  if (b.error >= std::abs(b.value)) {
    return {quotient, kInfinity};
  }
  Bounded result{quotient, (a.error + scaled_error(quotient, b.error)) / (std::abs(b.value) - b.error)};
  // The divisor's reciprocal is subnormal, and is flushed.
  if (model.precision().short_division && model.working().digits < 53 && b.reach() > 0x1p126) {
    result.error += std::abs(quotient);
  }
  const bool exact =
      result.error == 0 && (a.value == 0 || is_power_of_two(b.value)) && is_normal_in(model.working(), quotient);
  const double roundings = model.precision().approximate ? 6 : 3;
  return exact ? result : model.round(result, roundings);
}

ValuePtr multiply_reals(const ValuePtr& given_a, const ValuePtr& given_b, Context& context) {
  const ValuePtr a = before_scaling(given_a, given_b, false, context);
  const ValuePtr b = given_a == given_b ? a : before_scaling(given_b, given_a, false, context);
  Value result = map_reals(a, b, context, multiply_rule);
  if (a->sum && is_one_number(*b)) {
    keep_sum_open(result, *a, b->number(0));
  } else if (b->sum && is_one_number(*a)) {
    keep_sum_open(result, *b, a->number(0));
  }
  return share(std::move(result));
}

Object divide_operation(const Call& call) {
  const ValuePtr b = call.tensor(1);
  const ValuePtr a = before_scaling(call.tensor(0), b, true, call.context);
  if (b->constant && is_one_number(*b) && b->number(0) == 0 && !b->is_real()) {
    throw ExpressionError("a division by zero");
  }
  return {share(map_reals(a, b, call.context, divide_rule))};
}

// Exact, but it jumps, so nothing is known of it for operands in doubt.
Bounded fmod_rule(Bounded a, Bounded b, const RealModel& /*model*/) {
  return {std::fmod(a.value, b.value), a.error == 0 && b.error == 0 ? 0 : kInfinity};
}

Bounded remainder_rule(Bounded a, Bounded b, const RealModel& model) {
  Bounded result = fmod_rule(a, b, model);
  result.value += result.value != 0 && (result.value < 0) != (b.value < 0) ? b.value : 0;
  return {result.value, result.error + 2 * model.unit() * (std::abs(a.value) + std::abs(b.value))};
}

Object negative_operation(const Call& call) {
  const ValuePtr x = call.tensor(0);
  if (!x->is_real()) {
    return {integer_operation(IntegerOperation::kSubtract, integer_constant(0), x, call.context)};
  }
  Value result = *x;
  for (double& element : result.reals) {
    element = -element;
  }
  return {share(std::move(result))};
}

using RealOperation = std::function<ValuePtr(const ValuePtr&, const ValuePtr&, Context&)>;

void add_arithmetic(Library& library) {
  const auto add = [&](const char* signature, IntegerOperation on_integers, const RealOperation& on_reals) {
    library.add(signature, [on_integers, on_reals](const Call& call) {
      const ValuePtr a = call.tensor(0);
      const ValuePtr b = call.tensor(1);
      return Object{a->is_real() || b->is_real() ? on_reals(a, b, call.context)
                                                 : integer_operation(on_integers, a, b, call.context)};
    });
  };
  const auto signed_sum = [](double sign) {
    return [sign](const ValuePtr& a, const ValuePtr& b, Context& context) { return add_reals(a, b, sign, context); };
  };
  const auto rounded_quotient = [](const char* rounding) {
    return [rounding](const ValuePtr& a, const ValuePtr& b, Context& context) {
      return apply_function(rounding, {apply_function("divide", {a, b}, context)}, context);
    };
  };
  const auto by_rule = [](auto rule) {
    return [rule](const ValuePtr& a, const ValuePtr& b, Context& context) {
      return share(map_reals(a, b, context, rule));
    };
  };
  add("add(a, b)", IntegerOperation::kAdd, signed_sum(1));
  add("subtract(a, b)", IntegerOperation::kSubtract, signed_sum(-1));
  add("multiply(a, b)", IntegerOperation::kMultiply, multiply_reals);
  add("floor_divide(a, b)", IntegerOperation::kFloorDivide, rounded_quotient("floor"));
  add("trunc_div(a, b)", IntegerOperation::kTruncatedDivide, rounded_quotient("trunc"));
  add("remainder|mod(a, b)", IntegerOperation::kRemainder, by_rule(remainder_rule));
  add("fmod(a, b)", IntegerOperation::kTruncatedRemainder, by_rule(fmod_rule));
  library.add("divide|true_divide(a, b)", divide_operation);
  library.add("negative(x)", negative_operation);
  library.define("positive(x)", "x");
  library.define("square(x)", "x * x");
  library.define("reciprocal(x)", "1 / x");
  library.define("fma(a, b, c)", "a * b + c");
}

const OperationSet kArithmetic(add_arithmetic);

}  // namespace
}  // namespace kassay
