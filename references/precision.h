#pragma once

#include <optional>

#include "references/dtype.h"

namespace kassay {

inline constexpr Format kTf32{11, -126, 0x1.ffcp127};
// Hopper's fp8 tensor cores keep about this much of a running sum.
inline constexpr Format kFp8Accumulator{13, -126, 0x1.fffp127};

// What a correct kernel may do. docs/bounds.md derives the bounds from it.
struct Precision {
  std::optional<DType> accumulate;  // Default: f32, or f64 for f64 operands.
  bool fp8_fast = false;
  std::optional<DType> multiply;  // Operands of a matrix product may be rounded to this,
  bool tf32 = false;              // or truncated to tf32.
  std::optional<DType> intermediate;
  // For a function: `intermediate` is only for values that depend on an input as narrow as it is.
  bool only_after_narrow_inputs = false;
  bool approximate = false;      // Hardware approximations of exp, log, division and so on.
  bool flush = false;            // Subnormal f32 values may become zero.
  bool tensor_cores = false;     // Matrix products may truncate as they add.
  bool wide = false;             // The kernel has f64 operands, so its constants and converted integers are f64 too.
  bool wide_integers = false;    // It has 64-bit integer outputs, so its integer arithmetic is that wide.
  bool functions_flush = false;  // A maths function may take a subnormal f32 argument for zero.
  bool short_division = false;   // A quotient may be zero where the divisor is beyond 2^126.

  bool operator==(const Precision&) const = default;
};

}  // namespace kassay
