#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "references/array.h"
#include "references/dtype.h"

namespace kassay {

// An expression cannot be parsed, or its operands do not fit.
class ExpressionError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using Shape = std::vector<std::int64_t>;

inline constexpr std::int64_t kMostElements = std::int64_t{1} << 33;
inline constexpr std::size_t kMostDimensions = 16;

// Throws past the limits above.
std::int64_t element_count(const Shape& shape);
Shape dense_strides(const Shape& shape);
// "[3, 4]"
std::string to_text(const Shape& shape);
Shape unflatten(std::int64_t index, const Shape& shape);

// What is known of a sum that later additions may join in any order.
struct OpenSum {
  Array<double> magnitudes;  // The sum of the terms' absolute values.
  double drift = 0;          // The error of all its additions, as a share of that.
  bool exact = false;        // No addition rounds, so `errors` does not include the drift.
  int quantum = 0;           // If so, every term is a multiple of 2^quantum.
  // If exact, the drift of a kernel that scales the terms and then adds them. Empty: no less than `drift`.
  // It is worked out on demand, since few sums are scaled.
  std::function<double()> scaled_drift;
};

// A dense row-major tensor of true values, each with a bound on how far a correct kernel may be from it.
struct Value {
  Shape shape;
  DType dtype = DType::kF32;
  Array<double> reals;      // For float dtypes.
  Array<Integer> integers;  // For the others.
  Array<double> errors;     // Empty: all zero. Infinity: nothing is known of this element.
  std::shared_ptr<const OpenSum> sum;

  bool placeholder = false;   // Only shape and dtype: enough to check a suite.
  bool constant = false;      // A literal or an axis, which takes its type from the other operand.
  bool computed = false;      // The result of arithmetic, so `dtype` only says which precision it is held in.
  bool signed_zeros = false;  // Only copied or negated so far, so that the sign of a zero is determined.

  [[nodiscard]] bool is_real() const { return is_float(dtype); }
  [[nodiscard]] std::int64_t size() const { return element_count(shape); }
  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  [[nodiscard]] double number(std::int64_t i) const { return is_real() ? reals[i] : to_real(integers[i]); }
  [[nodiscard]] double error(std::int64_t i) const { return errors.empty() ? 0 : errors[i]; }
};

using ValuePtr = std::shared_ptr<const Value>;

// The elements are left uninitialised, and there are none if `placeholder` is set.
Value make_value(Shape shape, DType dtype, bool placeholder = false);
// Drops `errors` if all are zero.
ValuePtr share(Value value);
ValuePtr placeholder_for(const Value& value);

ValuePtr integer_constant(Integer value);
ValuePtr real_constant(double value);
ValuePtr bool_constant(bool value);

}  // namespace kassay
