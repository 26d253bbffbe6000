#include "references/operations/elementwise.h"
#include "references/operations/integers.h"

namespace kassay {
namespace {

// What the hardware's approximation adds to a function's error.
enum class Approximation { kNone, kExponential, kLogarithm, kPeriodic, kTanh };

struct MathFunction {
  const char* signature;
  double (*function)(double);
  double ulps;  // The larger of CUDA's and glibc's documented errors.
  Approximation approximation = Approximation::kNone;
};

double approximation_error(Approximation kind, double x, double y, const RealModel& model) {
  if (!model.precision().approximate || model.working().digits == 53 || !std::isfinite(x)) {
    return 0;
  }
  const double common = 4 * model.unit() * std::abs(y) + model.working().smallest_normal();
  switch (kind) {
    case Approximation::kExponential:
      return common + 2.5 * model.unit() * std::abs(x * y);
    case Approximation::kLogarithm:
      return common + 0x1p-21;
    case Approximation::kPeriodic:
      return common + 0x1p-20 * std::max(1.0, std::abs(x)) * (1 + y * y);
    case Approximation::kTanh:
      return common + 0x1p-20 + (model.precision().flush ? 0x1p-11 * std::abs(y) : 0);
    default:
      return common;
  }
}

// The function's values at the ends of the operand's interval bound it inside, if no turn or pole lies between.
double spread_of(const MathFunction& math, Bounded x, double y) {
  if (x.error == 0) {
    return 0;
  }
  const double width = x.error + 0x1p-52 * std::abs(x.value);
  const double below = math.function(x.value - width);
  const double above = math.function(x.value + width);
  const double spread = std::abs(below - y) + std::abs(above - y);
  if (math.approximation != Approximation::kPeriodic) {
    return std::isnan(spread) ? kInfinity : std::max(std::abs(below - y), std::abs(above - y));
  }
  const bool tangent = math.function(1.5) > 1;
  if (!tangent) {
    return width;
  }
  return width < 1 && below <= y && y <= above ? spread : kInfinity;
}

double flushed_argument_error(const MathFunction& math, Bounded x, double y, const RealModel& model) {
  const bool is_subnormal = x.value != 0 && std::abs(x.value) < format_of(DType::kF32).smallest_normal();
  if (!model.precision().functions_flush || model.working().digits == 53 || !is_subnormal) {
    return 0;
  }
  const double change = std::abs(math.function(std::copysign(0.0, x.value)) - y);
  return std::isnan(change) ? kInfinity : change;
}

Object math_operation(const MathFunction& math, const Call& call) {
  const ValuePtr operand = call.tensor(0);
  return {share(map_reals(operand, operand, call.context, [&](Bounded x, Bounded, const RealModel& model) {
    const double y = math.function(x.value);
    // One ulp is two roundings. The spare one is for the reference's own library.
    Bounded result = model.round({y, spread_of(math, x, y)}, 2 * math.ulps + 1);
    result.error += approximation_error(math.approximation, x.value, y, model);
    result.error += flushed_argument_error(math, x, y, model);
    // 1 / (1 + exp(-x)) reaches zero once the exponential overflows.
    result.error += math.approximation == Approximation::kExponential ? model.working().smallest_normal() : 0;
    return result;
  }))};
}

template <typename Function>
double corner_spread(const Function& function, Bounded a, Bounded b) {
  double spread = 0;
  for (const double x : {a.value - a.error, a.value + a.error}) {
    for (const double y : {b.value - b.error, b.value + b.error}) {
      const double distance = std::abs(function(x, y) - function(a.value, b.value));
      spread = std::isnan(distance) ? kInfinity : std::max(spread, distance);
    }
  }
  return spread;
}

Bounded power_rule(Bounded a, Bounded b, const RealModel& model) {
  const auto power = [](double x, double y) { return std::pow(x, y); };
  const double y = power(a.value, b.value);
  const bool near_zero = a.error > 0 && std::abs(a.value) <= a.error;
  double spread = corner_spread(power, a, b);
  if (near_zero) {
    spread = b.value < 0 ? kInfinity : spread + std::abs(y);
  }
  // It may be repeated multiplication, or exp2(b * log2(a)).
  const double logarithm = model.precision().approximate && a.value != 0 ? std::abs(std::log2(std::abs(a.value))) : 0;
  return model.round({y, spread}, 9 + std::abs(b.value) * (model.precision().approximate ? 8 + 6 * logarithm : 1));
}

Object power_operation(const Call& call) {
  const ValuePtr a = call.tensor(0);
  const ValuePtr b = call.tensor(1);
  const bool known_exponent = b->constant && b->rank() == 0 && !b->placeholder;
  if (!a->is_real() && !b->is_real() && (!known_exponent || b->number(0) >= 0)) {
    return {integer_operation(IntegerOperation::kPower, a, b, call.context)};
  }
  if (known_exponent && b->number(0) == 2 && a->is_real()) {
    return {apply_function("square", {a}, call.context)};
  }
  return {share(map_reals(a, b, call.context, power_rule))};
}

Bounded arctan2_rule(Bounded a, Bounded b, const RealModel& model) {
  const auto angle = [](double y, double x) { return std::atan2(y, x); };
  return model.round({angle(a.value, b.value), a.error + b.error > 0 ? corner_spread(angle, a, b) : 0}, 8);
}

// Exact, but an operand in doubt may land on either side of a step.
Object step_operation(double (*function)(double), const Call& call) {
  const ValuePtr operand = call.tensor(0);
  Value result = *operand;
  result.sum = nullptr;
  result.signed_zeros = false;
  for_each_index(std::ssize(result.reals), [&](std::int64_t i) {
    const Bounded x = bounded_at(*operand, i);
    const double y = result.reals[i] = function(x.value);
    if (x.error > 0 && !x.is_unknown()) {
      result.errors[i] = std::max(y - function(x.value - x.error), function(x.value + x.error) - y);
    }
  });
  return {share(std::move(result))};
}

void add_library_functions(Library& library) {
  using enum Approximation;
  const std::initializer_list<MathFunction> functions{
      {"exp(x)", std::exp, 2, kExponential},
      {"exp2(x)", std::exp2, 2, kExponential},
      {"expm1(x)", std::expm1, 1},
      {"log(x)", std::log, 1, kLogarithm},
      {"log2(x)", std::log2, 1, kLogarithm},
      {"log10(x)", std::log10, 2, kLogarithm},
      {"log1p(x)", std::log1p, 1},
      {"sqrt(x)", std::sqrt, 1},
      {"rsqrt(x)", [](double x) { return 1 / std::sqrt(x); }, 2},
      {"cbrt(x)", std::cbrt, 2},
      {"sin(x)", std::sin, 2, kPeriodic},
      {"cos(x)", std::cos, 2, kPeriodic},
      {"tan(x)", std::tan, 4, kPeriodic},
      {"arcsin|asin(x)", std::asin, 2},
      {"arccos|acos(x)", std::acos, 2},
      {"arctan|atan(x)", std::atan, 2},
      {"sinh(x)", std::sinh, 3},
      {"cosh(x)", std::cosh, 2},
      {"tanh(x)", std::tanh, 2, kTanh},
      {"erf(x)", std::erf, 2},
      {"erfc(x)", std::erfc, 5},
      {"sigmoid(x)", [](double x) { return 1 / (1 + std::exp(-x)); }, 5, kExponential},
  };
  for (const MathFunction& math : functions) {
    library.add(math.signature, [math](const Call& call) { return math_operation(math, call); });
  }
  library.add("power|pow(a, b)", power_operation);
  library.add("arctan2|atan2(a, b)", [](const Call& call) {
    return Object{share(map_reals(call.tensor(0), call.tensor(1), call.context, arctan2_rule))};
  });

  const auto add_step = [&](const char* signature, double (*function)(double)) {
    library.add(signature, [function](const Call& call) { return step_operation(function, call); });
  };
  add_step("floor(x)", std::floor);
  add_step("ceil(x)", std::ceil);
  add_step("trunc(x)", std::trunc);
  add_step("round|rint(x)", std::nearbyint);

  library.define("silu(x)", "x * sigmoid(x)");
  library.define("softplus(x)", "maximum(x, 0) + log(1 + exp(-abs(x)))");
  library.define("gelu(x, approximate='none')",
                 "0.5 * x * (1 + (tanh(sqrt(2 / pi) * (x + 0.044715 * x * x * x)) if approximate == 'tanh' "
                 "else erf(x / sqrt(2))))");
}

const OperationSet kLibraryFunctions(add_library_functions);

}  // namespace
}  // namespace kassay
