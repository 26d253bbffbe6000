#include "references/value.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace kassay {

std::int64_t element_count(const Shape& shape) {
  if (shape.size() > kMostDimensions) {
    throw ExpressionError(fmt::format("a tensor may have at most {} dimensions", kMostDimensions));
  }
  std::int64_t count = 1;
  bool empty = false;
  for (const auto extent : shape) {
    if (extent < 0) {
      throw ExpressionError(fmt::format("the shape {} has a negative size", to_text(shape)));
    }
    if (__builtin_mul_overflow(count, std::max<std::int64_t>(extent, 1), &count) || count > kMostElements) {
      throw ExpressionError(
          fmt::format("the shape {} is past the limit of {} elements", to_text(shape), kMostElements));
    }
    empty = empty || extent == 0;
  }
  return empty ? 0 : count;
}

Shape dense_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (auto axis = std::ssize(shape) - 1; axis > 0; --axis) {
    strides[axis - 1] = strides[axis] * std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

std::string to_text(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

Shape unflatten(std::int64_t index, const Shape& shape) {
  Shape position(shape.size());
  for (auto axis = shape.size(); axis-- > 0;) {
    position[axis] = index % shape[axis];
    index /= shape[axis];
  }
  return position;
}

Value make_value(Shape shape, DType dtype, bool placeholder) {
  // A kernel unpacks 4-bit integers before it works on them.
  Value value{
      .shape = std::move(shape), .dtype = is_float(dtype) ? dtype : unpacked(dtype), .placeholder = placeholder};
  const auto count = value.size();
  if (!placeholder && is_float(dtype)) {
    value.reals.resize(count);
  } else if (!placeholder) {
    value.integers.resize(count);
  }
  return value;
}

ValuePtr share(Value value) {
  if (std::ranges::all_of(value.errors, [](double error) { return error == 0; })) {
    value.errors = Array<double>();
  }
  return std::make_shared<const Value>(std::move(value));
}

ValuePtr placeholder_for(const Value& value) {
  return share({.shape = value.shape, .dtype = value.dtype, .placeholder = true, .constant = value.constant});
}

ValuePtr integer_constant(Integer value) {
  return share({.dtype = DType::kI64, .integers = {value}, .constant = true});
}

ValuePtr real_constant(double value) { return share({.dtype = DType::kF64, .reals = {value}, .constant = true}); }

ValuePtr bool_constant(bool value) {
  return share({.dtype = DType::kBool, .integers = {value ? 1 : 0}, .constant = true});
}

}  // namespace kassay
