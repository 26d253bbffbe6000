#include "references/operations/integers.h"

#include <fmt/format.h>

#include "references/operations/elementwise.h"

namespace kassay {
namespace {

using Op = IntegerOperation;

// Far outside every dtype, yet safe to add to itself.
constexpr Integer kSaturated = Integer{1} << 120;

Integer integer_product(Integer a, Integer b, bool wraps) {
  Integer product = 0;
  const bool overflowed = __builtin_mul_overflow(a, b, &product);
  if (wraps) {
    return wrap_to(product, DType::kU64);
  }
  return overflowed ? kSaturated : std::clamp(product, -kSaturated, kSaturated);
}

Integer integer_power(Integer base, Integer exponent, bool wraps) {
  Integer result = 1;
  for (; exponent > 0; exponent /= 2) {
    result = exponent % 2 == 1 ? integer_product(result, base, wraps) : result;
    base = integer_product(base, base, wraps);
  }
  return result;
}

// Why the operation is undefined for this right operand, or null.
const char* undefined_because(Op operation, Integer b, int bits) {
  if (operation >= Op::kFloorDivide && operation <= Op::kTruncatedRemainder && b == 0) {
    return "an integer division by zero";
  }
  if (operation >= Op::kLeftShift && (b < 0 || b >= bits)) {
    return "a shift by a negative count, or by the whole width of its operand";
  }
  return operation == Op::kPower && b < 0 ? "an integer to a negative power" : nullptr;
}

Integer integer_result(Op operation, Integer a, Integer b, bool wraps) {
  switch (operation) {
    case Op::kAdd:
      return std::clamp(a + b, -kSaturated, kSaturated);
    case Op::kSubtract:
      return std::clamp(a - b, -kSaturated, kSaturated);
    case Op::kMultiply:
      return integer_product(a, b, wraps);
    case Op::kPower:
      return integer_power(a, b, wraps);
    case Op::kFloorDivide:
      return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
    case Op::kRemainder:
      return a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0);
    case Op::kTruncatedDivide:
      return a / b;
    case Op::kTruncatedRemainder:
      return a % b;
    case Op::kAnd:
      return a & b;
    case Op::kOr:
      return a | b;
    case Op::kXor:
      return a ^ b;
    case Op::kLeftShift:
      return integer_product(a, Integer{1} << b, wraps);
    case Op::kRightShift:
      return a >> b;
  }
  return 0;
}

// An integer is in doubt when it came from a comparison or a cast of a real that was.
double integer_error(Op operation, Bounded a, Bounded b, DType dtype) {
  if (a.error == 0 && b.error == 0) {
    return 0;
  }
  if (dtype == DType::kBool) {
    const auto decides = [&](Bounded x) { return x.error == 0 && (x.value != 0) == (operation == Op::kOr); };
    return operation != Op::kXor && (decides(a) || decides(b)) ? 0 : std::max(a.error, b.error);
  }
  if (operation == Op::kAdd || operation == Op::kSubtract) {
    return a.error + b.error;
  }
  const bool bounded = operation == Op::kMultiply && !a.is_unknown() && !b.is_unknown();
  return bounded ? a.reach() * b.error + std::abs(b.value) * a.error : kInfinity;
}

// NumPy counts the bits of the absolute value, and hardware those of the two's complement.
Object count_bits(const Value& x, bool of_magnitude) {
  if (x.is_real()) {
    throw ExpressionError("counting bits needs integers");
  }
  const std::uint64_t width = ~std::uint64_t{0} >> (64 - 8 * bytes_of(x.dtype));
  Value result = make_integer_result(x, x, DType::kU8);
  for_each_index(std::ssize(result.integers), [&](std::int64_t i) {
    const Integer element = of_magnitude && x.integers[i] < 0 ? -x.integers[i] : x.integers[i];
    result.integers[i] = std::popcount(static_cast<std::uint64_t>(element) & width);
  });
  std::ranges::transform(x.errors, result.errors.begin(), [](double error) { return error > 0 ? kInfinity : 0; });
  return {share(std::move(result))};
}

void add_bit_operations(Library& library) {
  const auto add = [&](const char* signature, Op operation) {
    library.add(signature, [operation](const Call& call) {
      return Object{integer_operation(operation, call.tensor(0), call.tensor(1), call.context)};
    });
  };
  add("bitwise_and(a, b)", Op::kAnd);
  add("bitwise_or(a, b)", Op::kOr);
  add("bitwise_xor(a, b)", Op::kXor);
  add("left_shift(a, b)", Op::kLeftShift);
  add("right_shift(a, b)", Op::kRightShift);
  library.add("invert|bitwise_not(x)", [](const Call& call) {
    const ValuePtr x = call.tensor(0);
    const Integer all_bits = is_unsigned(x->dtype) ? highest_of(x->dtype) : -1;
    const ValuePtr ones = x->dtype == DType::kBool ? bool_constant(true) : integer_constant(all_bits);
    return Object{integer_operation(Op::kXor, x, ones, call.context)};
  });
  library.add("bitwise_count(x)", [](const Call& call) { return count_bits(*call.tensor(0), true); });
  library.add("popcount(x)", [](const Call& call) { return count_bits(*call.tensor(0), false); });
  library.define("cdiv|ceildiv(a, b)", "-(-cast(a, i64) // b)");
}

const OperationSet kBitOperations(add_bit_operations);

}  // namespace

ValuePtr integer_operation(Op operation, const ValuePtr& a, const ValuePtr& b, Context& context) {
  if (a->is_real() || b->is_real()) {
    throw ExpressionError(
        fmt::format("bit operations need integers, but found {}", name_of((a->is_real() ? a : b)->dtype)));
  }
  const bool on_bits = operation >= Op::kAnd;
  DType dtype = common_integer_type(*a, *b);
  if (!on_bits || (operation >= Op::kLeftShift && dtype == DType::kBool)) {
    dtype = arithmetic_type(dtype, context.precision);
  }
  Value result = make_integer_result(*a, *b, a->constant && b->constant && dtype != DType::kBool ? DType::kI64 : dtype);
  const bool wraps = !result.constant && (on_bits || is_unsigned(dtype));
  const int bits = result.constant ? 100 : 8 * bytes_of(dtype);
  const Stretched left(a, result.shape);
  const Stretched right(b, result.shape);
  std::atomic<const char*> undefined{nullptr};
  // The lowest value % -1 is zero, but the division behind it overflows, and traps on x86.
  const bool is_remainder = operation == Op::kRemainder || operation == Op::kTruncatedRemainder;
  std::atomic<bool> quotient_overflows{false};
  for_each_index(std::ssize(result.integers), [&](std::int64_t i) {
    const char* reason = undefined_because(operation, right.integer(i), bits);
    if (reason != nullptr) {
      undefined = reason;
    }
    if (is_remainder && right.integer(i) == -1 && left.integer(i) == lowest_of(dtype)) {
      quotient_overflows = true;
    }
    const Integer exact = reason != nullptr ? 0 : integer_result(operation, left.integer(i), right.integer(i), wraps);
    result.integers[i] = wraps ? wrap_to(exact, dtype) : exact;
    if (!result.errors.empty()) {
      result.errors[i] = integer_error(operation, left[i], right[i], dtype);
    }
  });
  if (undefined != nullptr) {
    note_undefined(undefined.load(), b->constant, context);
  }
  context.note_overflow(quotient_overflows ? 1 : 0);
  check_integer_range(result, context);
  return share(std::move(result));
}

}  // namespace kassay
