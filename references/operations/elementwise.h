#pragma once

#include "references/expression/functions.h"
#include "references/operations/arithmetic_model.h"
#include "references/operations/layout.h"

namespace kassay {

// An operand broadcast to a result's shape. One of a single element is not copied out.
class Stretched {
 public:
  Stretched(const ValuePtr& value, const Shape& shape)
      : step_(value->size() == 1 ? 0 : 1),
        value_(step_ == 0 || value->placeholder ? value : broadcast_to(value, shape)) {}

  [[nodiscard]] const Value& value() const { return *value_; }
  [[nodiscard]] Bounded operator[](std::int64_t i) const { return bounded_at(*value_, i * step_); }
  [[nodiscard]] Integer integer(std::int64_t i) const { return value_->integers[i * step_]; }
  // The sum of the absolute values of the terms that it is a sum of.
  [[nodiscard]] double magnitude(std::int64_t i) const {
    const double magnitude = value_->sum ? value_->sum->magnitudes[i * step_] : std::abs(value_->number(i * step_));
    return std::isfinite(magnitude) ? magnitude : 0;
  }

 private:
  std::int64_t step_;
  ValuePtr value_;
};

// `rule(a, b, model)` gives a result's value and error, before RealModel::settle.
template <typename Rule>
Value map_reals(const ValuePtr& a, const ValuePtr& b, Context& context, const Rule& rule) {
  const RealModel model(context, {a.get(), b.get()});
  Value result = model.make_result(broadcast_shapes(a->shape, b->shape));
  if (!result.placeholder) {
    const Stretched left(model.operand(a), result.shape);
    const Stretched right = a == b ? left : Stretched(model.operand(b), result.shape);
    for_each_index(result.size(), [&](std::int64_t i) {
      set_bounded(result, i, model.settle(rule(left[i], right[i], model), left[i], right[i]));
    });
  }
  return result;
}

// The type that NumPy gives two integer operands; a constant takes the other's, if it fits.
DType common_integer_type(const Value& a, const Value& b);
// The type in which a kernel does arithmetic on such integers: at least 32 bits wide.
DType arithmetic_type(DType dtype, const Precision& precision);
// Both operands with one dtype, for operations that pick between them.
std::pair<ValuePtr, ValuePtr> with_common_type(const ValuePtr& a, const ValuePtr& b, Context& context);

// An uninitialised integer result, with room for errors if an operand has any.
Value make_integer_result(const Value& a, const Value& b, DType dtype);
// Tells the context if an element is outside the dtype's range. A constant has no range but the largest.
void check_integer_range(const Value& value, Context& context);
// These inputs may not be given to a kernel; if the operands are constants, the expression itself is at fault.
void note_undefined(const std::string& reason, bool constant, Context& context);

// For operations that can make much from little: a placeholder, if only shapes are wanted.
ValuePtr bulk_operand(const Object& object, const Context& context);

// Rounded to nearest even, truncated or wrapped, as a kernel's cast does.
ValuePtr cast_to(const ValuePtr& value, DType dtype, Context& context);

}  // namespace kassay
