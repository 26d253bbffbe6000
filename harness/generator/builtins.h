#pragma once

#include <array>
#include <span>
#include <string_view>

#include "references/dtype.h"

namespace kassay::generator {

enum class Builtin {
  kAdd,
  kSub,
  kMul,
  kNeg,
  kAbs,
  kMin,
  kMax,
  kFma,
  kClamp,
  kDiv,  // Towards zero, as in C.
  kRem,
  kFloorDiv,  // Downwards, as in Python.
  kFloorMod,
  kCeilDiv,   // By a positive number.
  kFloatRem,  // With the sign of the first operand.
  kAnd,
  kOr,
  kXor,
  kNot,
  kShl,
  kShr,
  kLess,
  kAtMost,
  kGreater,
  kEqual,
  kUnequal,
  kSelect,
  kMulHigh,
  kPopcount,
  kLeadingZeros,
  kRotate,
  kAddHalves,  // These four take a u32 as two 16-bit or four 8-bit numbers.
  kMaxSignedHalves,
  kMinUnsignedHalves,
  kAbsDiffBytes,
  kCube,
  kCopySign,
  kFloor,  // These four round a quarter of their operand, and the last takes ties to even.
  kCeil,
  kTrunc,
  kRound,
  kArgMax,  // From here on only for reductions. The first of equal elements wins.
  kArgMin,
  kAbsMax,
  kAbsSum,
};

enum class Domain { kAny, kNumbers, kSigned, kFloats, kIntegers, kBits, kWords, kU32 };

struct BuiltinInfo {
  Builtin builtin;
  std::string_view name;
  int arity;  // 0: only for reductions.
  Domain domain;
};

std::span<const BuiltinInfo> all_builtins();
const BuiltinInfo& info_of(Builtin builtin);
using kassay::info_of;

bool is_in(Domain domain, DType dtype);
inline bool compares(Builtin builtin) { return builtin >= Builtin::kLess && builtin <= Builtin::kUnequal; }
inline bool divides(Builtin builtin) { return builtin >= Builtin::kDiv && builtin <= Builtin::kCeilDiv; }
inline bool rounds_quarter(Builtin builtin) { return builtin >= Builtin::kFloor && builtin <= Builtin::kRound; }
inline bool finds_index(Builtin builtin) { return builtin == Builtin::kArgMax || builtin == Builtin::kArgMin; }
inline bool shifts(Builtin builtin) {
  return builtin == Builtin::kShl || builtin == Builtin::kShr || builtin == Builtin::kRotate;
}

inline Integer magnitude(Integer value) { return value < 0 ? -value : value; }
// Every whole number up to this size is a value of `dtype`.
Integer exact_limit(DType dtype);

// These throw Invalid where a language leaves the result undefined, or where compilers may rightly differ.
// `dtype` is that of the operands, and for kSelect that of the last two.
Integer apply(Builtin builtin, DType dtype, const std::array<Integer, 3>& operands);
Integer convert(Integer value, DType from, DType to);

}  // namespace kassay::generator
