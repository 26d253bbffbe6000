#pragma once

#include <vector>

#include "references/value.h"

namespace kassay {

// A value with `like`'s dtype and flags, and room for errors if it has any.
Value make_like(const Value& like, Shape shape);

// Calls `visit(i, position)` for each index i of `shape` in row-major order, where position = offset + index . strides.
template <typename Visit>
void for_each_position(const Shape& shape, const Shape& strides, std::int64_t offset, const Visit& visit) {
  const std::int64_t count = element_count(shape);
  const std::int64_t width = shape.empty() ? 1 : std::max<std::int64_t>(shape.back(), 1);
  const std::int64_t step = shape.empty() ? 0 : strides.back();
  const auto visit_row = [&](std::int64_t row) {
    std::int64_t start = offset;
    std::int64_t rest = row;
    for (auto axis = std::ssize(shape) - 2; axis >= 0; --axis) {
      start += rest % shape[axis] * strides[axis];
      rest /= shape[axis];
    }
    for (std::int64_t i = 0; i < width; ++i) {
      visit(row * width + i, start + i * step);
    }
  };
  for_each_index(count / width, visit_row, kElementsPerThread / width + 1);
}

// Copies out a strided view.
ValuePtr restride(const Value& source, const Shape& shape, const Shape& strides, std::int64_t offset);
// The elements at these flat positions.
Value gather(const Value& source, const Shape& shape, const Array<std::int64_t>& positions);
ValuePtr reshape(const ValuePtr& source, const Shape& shape);
ValuePtr permute(const ValuePtr& source, const std::vector<int>& axes);

Shape broadcast_shapes(const Shape& a, const Shape& b);
ValuePtr broadcast_to(const ValuePtr& source, const Shape& shape);

// A tensor seen as `count` rows of `length`, each row being all that one reduction or scan covers.
struct Rows {
  Rows(const ValuePtr& source, const std::vector<int>& axes);

  [[nodiscard]] Shape reduced_shape(bool keep_dimensions) const;
  // Puts a result with one element for each of `value`'s back in the source's order.
  [[nodiscard]] ValuePtr restore(Value result) const;
  template <typename Body>
  void for_each(const Body& body) const {
    for_each_index(value->placeholder ? 0 : count, body, kElementsPerThread / (length + 1) + 1);
  }

  ValuePtr value;
  std::int64_t count = 1;
  std::int64_t length = 1;

 private:
  std::vector<int> order_;
  std::size_t kept_ = 0;
};

}  // namespace kassay
