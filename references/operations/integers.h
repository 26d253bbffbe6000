#pragma once

#include "references/expression/evaluate.h"

namespace kassay {

enum class IntegerOperation {
  kAdd,
  kSubtract,
  kMultiply,
  kPower,
  kFloorDivide,
  kRemainder,
  kTruncatedDivide,
  kTruncatedRemainder,
  kAnd,
  kOr,
  kXor,
  kLeftShift,
  kRightShift,
};

// Exact. Unsigned arithmetic and bit operations wrap, as NumPy's do; signed overflow is reported to the context.
ValuePtr integer_operation(IntegerOperation operation, const ValuePtr& a, const ValuePtr& b, Context& context);

}  // namespace kassay
