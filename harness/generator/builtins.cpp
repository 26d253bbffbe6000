#include "harness/generator/builtins.h"

#include "harness/generator/program.h"

namespace kassay::generator {
namespace {

constexpr auto kBuiltins = std::to_array<BuiltinInfo>({
    {Builtin::kAdd, "add", 2, Domain::kNumbers},
    {Builtin::kSub, "sub", 2, Domain::kNumbers},
    {Builtin::kMul, "mul", 2, Domain::kNumbers},
    {Builtin::kNeg, "neg", 1, Domain::kSigned},
    {Builtin::kAbs, "abs", 1, Domain::kSigned},
    {Builtin::kMin, "min", 2, Domain::kNumbers},
    {Builtin::kMax, "max", 2, Domain::kNumbers},
    {Builtin::kFma, "fma", 3, Domain::kFloats},
    {Builtin::kClamp, "clamp", 3, Domain::kNumbers},
    {Builtin::kDiv, "div", 2, Domain::kIntegers},
    {Builtin::kRem, "rem", 2, Domain::kIntegers},
    {Builtin::kFloorDiv, "floordiv", 2, Domain::kIntegers},
    {Builtin::kFloorMod, "floormod", 2, Domain::kIntegers},
    {Builtin::kCeilDiv, "ceildiv", 2, Domain::kIntegers},
    {Builtin::kFloatRem, "fmod", 2, Domain::kFloats},
    {Builtin::kAnd, "and", 2, Domain::kBits},
    {Builtin::kOr, "or", 2, Domain::kBits},
    {Builtin::kXor, "xor", 2, Domain::kBits},
    {Builtin::kNot, "not", 1, Domain::kBits},
    {Builtin::kShl, "shl", 2, Domain::kIntegers},
    {Builtin::kShr, "shr", 2, Domain::kIntegers},
    {Builtin::kLess, "lt", 2, Domain::kNumbers},
    {Builtin::kAtMost, "le", 2, Domain::kNumbers},
    {Builtin::kGreater, "gt", 2, Domain::kNumbers},
    {Builtin::kEqual, "eq", 2, Domain::kNumbers},
    {Builtin::kUnequal, "ne", 2, Domain::kNumbers},
    {Builtin::kSelect, "select", 3, Domain::kAny},
    {Builtin::kMulHigh, "mulhi", 2, Domain::kWords},
    {Builtin::kPopcount, "popcount", 1, Domain::kWords},
    {Builtin::kLeadingZeros, "clz", 1, Domain::kWords},
    {Builtin::kRotate, "rotate", 2, Domain::kWords},
    {Builtin::kAddHalves, "vadd2", 2, Domain::kU32},
    {Builtin::kMaxSignedHalves, "vmaxs2", 2, Domain::kU32},
    {Builtin::kMinUnsignedHalves, "vminu2", 2, Domain::kU32},
    {Builtin::kAbsDiffBytes, "vabsdiffu4", 2, Domain::kU32},
    {Builtin::kCube, "cube", 1, Domain::kFloats},
    {Builtin::kCopySign, "copysign", 2, Domain::kFloats},
    {Builtin::kFloor, "floor", 1, Domain::kFloats},
    {Builtin::kCeil, "ceil", 1, Domain::kFloats},
    {Builtin::kTrunc, "trunc", 1, Domain::kFloats},
    {Builtin::kRound, "round", 1, Domain::kFloats},
    {Builtin::kArgMax, "argmax", 0, Domain::kNumbers},
    {Builtin::kArgMin, "argmin", 0, Domain::kNumbers},
    {Builtin::kAbsMax, "absmax", 0, Domain::kSigned},
    {Builtin::kAbsSum, "abssum", 0, Domain::kSigned},
});

// Unsigned arithmetic wraps. No other may overflow or round.
Integer fitted(Integer value, DType dtype) {
  if (is_unsigned(dtype)) {
    return wrap_to(value, dtype);
  }
  if (is_float(dtype)) {
    require(magnitude(value) <= exact_limit(DType::kF64) && format_of(dtype).round(to_real(value)) == to_real(value),
            "a float would round");
  } else {
    require(value >= lowest_of(dtype) && value <= highest_of(dtype), "signed overflow");
  }
  return value;
}

// Two u64 can overflow an Integer.
UnsignedInteger product(Integer a, Integer b) {
  return static_cast<UnsignedInteger>(a) * static_cast<UnsignedInteger>(b);
}

Integer divided(Builtin builtin, DType dtype, Integer a, Integer b) {
  require(b != 0, "division by zero");
  Integer quotient = fitted(a / b, dtype);
  if ((builtin == Builtin::kFloorDiv || builtin == Builtin::kFloorMod) && a % b != 0 && (a < 0) != (b < 0)) {
    --quotient;
  }
  return builtin == Builtin::kDiv || builtin == Builtin::kFloorDiv ? quotient : a - quotient * b;
}

// It is written as a sum and a division, so the sum must fit.
Integer divided_upwards(DType dtype, Integer a, Integer b) {
  require(b > 0 && a + b <= highest_of(dtype) && a > lowest_of(DType::kI64), "no ceiling of this quotient");
  return divided(Builtin::kFloorDiv, dtype, a + b - 1, b);
}

Integer rounded_quarter(Builtin builtin, Integer a) {
  const Integer below = a >> 2;
  const Integer quarters = a & 3;
  if (builtin == Builtin::kRound) {
    return below + (quarters == 3 || (quarters == 2 && below % 2 != 0) ? 1 : 0);
  }
  const bool goes_up = builtin == Builtin::kCeil || (builtin == Builtin::kTrunc && a < 0);
  return below + (goes_up && quarters > 0 ? 1 : 0);
}

Integer shifted(Builtin builtin, DType dtype, Integer a, Integer b) {
  require(b >= 0 && b < bits_of(dtype), "a shift by too much");
  if (builtin == Builtin::kShr) {
    return a >> b;
  }
  require(a >= 0, "a negative number shifted left");
  return fitted(builtin == Builtin::kShl ? a << b : (a << b) | (a >> (bits_of(dtype) - b)), dtype);
}

Integer packed(Builtin builtin, Integer a, Integer b) {
  const int bits = builtin == Builtin::kAbsDiffBytes ? 8 : 16;
  const Integer mask = (1 << bits) - 1;
  Integer result = 0;
  for (int place = 0; place < 32; place += bits) {
    const Integer x = a >> place & mask;
    const Integer y = b >> place & mask;
    Integer part = magnitude(x - y);
    if (builtin == Builtin::kAddHalves) {
      part = x + y;
    } else if (builtin == Builtin::kMaxSignedHalves) {
      part = std::max(wrap_to(x, DType::kI16), wrap_to(y, DType::kI16));
    } else if (builtin == Builtin::kMinUnsignedHalves) {
      part = std::min(x, y);
    }
    result |= (part & mask) << place;
  }
  return result;
}

}  // namespace

std::span<const BuiltinInfo> all_builtins() { return kBuiltins; }

const BuiltinInfo& info_of(Builtin builtin) { return kBuiltins.at(static_cast<std::size_t>(builtin)); }

bool is_in(Domain domain, DType dtype) {
  switch (domain) {
    case Domain::kAny:
      return true;
    case Domain::kNumbers:
      return dtype != DType::kBool;
    case Domain::kSigned:
      return !is_unsigned(dtype);
    case Domain::kFloats:
      return is_float(dtype);
    case Domain::kIntegers:
      return !is_float(dtype) && dtype != DType::kBool;
    case Domain::kBits:
      return !is_float(dtype);
    case Domain::kWords:
      return dtype == DType::kU32 || dtype == DType::kU64;
    case Domain::kU32:
      break;
  }
  return dtype == DType::kU32;
}

Integer exact_limit(DType dtype) { return is_float(dtype) ? Integer{1} << format_of(dtype).digits : highest_of(dtype); }

Integer apply(Builtin builtin, DType dtype, const std::array<Integer, 3>& operands) {
  const auto [a, b, c] = operands;
  switch (builtin) {
    case Builtin::kAdd:
      return fitted(a + b, dtype);
    case Builtin::kSub:
      return fitted(a - b, dtype);
    case Builtin::kMul:
      return fitted(static_cast<Integer>(product(a, b)), dtype);
    case Builtin::kNeg:
      return fitted(-a, dtype);
    case Builtin::kAbs:
      return fitted(magnitude(a), dtype);
    case Builtin::kMin:
      return std::min(a, b);
    case Builtin::kMax:
      return std::max(a, b);
    case Builtin::kFma:
      return fitted(fitted(a * b, dtype) + c, dtype);
    case Builtin::kClamp:
      require(b <= c, "a clamp's limits are crossed");
      return std::clamp(a, b, c);
    case Builtin::kDiv:
    case Builtin::kRem:
    case Builtin::kFloorDiv:
    case Builtin::kFloorMod:
      return divided(builtin, dtype, a, b);
    case Builtin::kCeilDiv:
      return divided_upwards(dtype, a, b);
    case Builtin::kFloatRem:
      require(b != 0, "division by zero");
      return a % b;
    case Builtin::kCube:
      require(magnitude(a) <= highest_of(DType::kI16), "a cube overflows");
      return fitted(fitted(a * a, dtype) * a, dtype);
    case Builtin::kCopySign:
      require(b != 0, "a zero may have either sign");
      return b < 0 ? -magnitude(a) : magnitude(a);
    case Builtin::kFloor:
    case Builtin::kCeil:
    case Builtin::kTrunc:
    case Builtin::kRound:
      return rounded_quarter(builtin, a);
    case Builtin::kAnd:
      return a & b;
    case Builtin::kOr:
      return a | b;
    case Builtin::kXor:
      return a ^ b;
    case Builtin::kNot:
      return dtype == DType::kBool ? 1 - a : fitted(~a, dtype);
    case Builtin::kShl:
    case Builtin::kShr:
    case Builtin::kRotate:
      return shifted(builtin, dtype, a, b);
    case Builtin::kLess:
      return a < b;
    case Builtin::kAtMost:
      return a <= b;
    case Builtin::kGreater:
      return a > b;
    case Builtin::kEqual:
      return a == b;
    case Builtin::kUnequal:
      return a != b;
    case Builtin::kSelect:
      return a != 0 ? b : c;
    case Builtin::kMulHigh:
      return static_cast<Integer>(product(a, b) >> bits_of(dtype));
    case Builtin::kPopcount:
      return std::popcount(static_cast<std::uint64_t>(a));
    case Builtin::kLeadingZeros:
      return std::countl_zero(static_cast<std::uint64_t>(a)) - (64 - bits_of(dtype));
    case Builtin::kAddHalves:
    case Builtin::kMaxSignedHalves:
    case Builtin::kMinUnsignedHalves:
    case Builtin::kAbsDiffBytes:
      return packed(builtin, a, b);
    default:
      throw Invalid("only a reduction has this builtin");
  }
}

Integer convert(Integer value, DType from, DType to) {
  if (is_float(to)) {
    // Within these sizes a detour through f32 or f64 is exact, so there is one rounding.
    require(magnitude(value) <= exact_limit(is_narrow_float(to) ? DType::kF32 : DType::kF64), "a cast may round twice");
    const double rounded = format_of(to).round(to_real(value));
    require(std::isfinite(rounded), "a cast overflows");
    return truncate_to_integer(rounded);
  }
  if (is_float(from) && to != DType::kBool) {
    require(value >= lowest_of(to) && value <= highest_of(to), "a float does not fit the integer");
  }
  return wrap_to(value, to);
}

}  // namespace kassay::generator
