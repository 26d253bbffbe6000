#include "references/operations/layout.h"

#include <fmt/format.h>

namespace kassay {
namespace {

// Moves each of the source's arrays with `copy(from, to)`.
template <typename Copy>
Value rearranged(const Value& source, const Shape& shape, const Copy& copy) {
  Value result = make_like(source, shape);
  if (source.placeholder) {
    return result;
  }
  if (source.is_real()) {
    copy(source.reals, result.reals);
  } else {
    copy(source.integers, result.integers);
  }
  if (!source.errors.empty()) {
    copy(source.errors, result.errors);
  }
  if (source.sum) {
    OpenSum sum{Array<double>(result.size()), source.sum->drift, source.sum->exact, source.sum->quantum,
                source.sum->scaled_drift};
    copy(source.sum->magnitudes, sum.magnitudes);
    result.sum = std::make_shared<const OpenSum>(std::move(sum));
  }
  return result;
}

}  // namespace

Value make_like(const Value& like, Shape shape) {
  Value value = make_value(std::move(shape), like.dtype, like.placeholder);
  value.errors.resize(like.errors.empty() ? 0 : value.size());
  value.constant = like.constant;
  value.computed = like.computed;
  value.signed_zeros = like.signed_zeros;
  return value;
}

ValuePtr restride(const Value& source, const Shape& shape, const Shape& strides, std::int64_t offset) {
  return share(rearranged(source, shape, [&](const auto& from, auto& to) {
    for_each_position(shape, strides, offset, [&](std::int64_t i, std::int64_t position) { to[i] = from[position]; });
  }));
}

Value gather(const Value& source, const Shape& shape, const Array<std::int64_t>& positions) {
  return rearranged(source, shape, [&](const auto& from, auto& to) {
    for_each_index(std::ssize(positions), [&](std::int64_t i) { to[i] = from[positions[i]]; });
  });
}

ValuePtr reshape(const ValuePtr& source, const Shape& shape) {
  if (element_count(shape) != source->size()) {
    throw ExpressionError(fmt::format("cannot reshape {} to {}", to_text(source->shape), to_text(shape)));
  }
  if (shape == source->shape) {
    return source;
  }
  Value result = *source;
  result.shape = shape;
  return share(std::move(result));
}

ValuePtr permute(const ValuePtr& source, const std::vector<int>& axes) {
  if (std::ranges::is_sorted(axes)) {
    return source;
  }
  const Shape dense = dense_strides(source->shape);
  Shape shape;
  Shape strides;
  for (const int axis : axes) {
    shape.push_back(source->shape[axis]);
    strides.push_back(dense[axis]);
  }
  return restride(*source, shape, strides, 0);
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  Shape shape = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    auto& extent = shape[shape.size() - shorter.size() + i];
    if (extent != shorter[i] && extent != 1 && shorter[i] != 1) {
      throw ExpressionError(fmt::format("the shapes {} and {} do not broadcast together", to_text(a), to_text(b)));
    }
    extent = extent == 1 ? shorter[i] : extent;
  }
  return shape;
}

ValuePtr broadcast_to(const ValuePtr& source, const Shape& shape) {
  if (source->shape == shape) {
    return source;
  }
  if (broadcast_shapes(source->shape, shape) != shape) {
    throw ExpressionError(fmt::format("cannot broadcast {} to {}", to_text(source->shape), to_text(shape)));
  }
  Shape strides = dense_strides(source->shape);
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    strides[axis] = source->shape[axis] == 1 ? 0 : strides[axis];
  }
  strides.insert(strides.begin(), shape.size() - strides.size(), 0);
  return restride(*source, shape, strides, 0);
}

Rows::Rows(const ValuePtr& source, const std::vector<int>& axes) {
  for (const bool reduced : {false, true}) {
    for (int axis = 0; axis < source->rank(); ++axis) {
      if ((std::ranges::count(axes, axis) > 0) == reduced) {
        order_.push_back(axis);
        (reduced ? length : count) *= source->shape[axis];
      }
    }
  }
  kept_ = order_.size() - axes.size();
  value = permute(source, order_);
}

Shape Rows::reduced_shape(bool keep_dimensions) const {
  Shape shape(keep_dimensions ? order_.size() : kept_, 1);
  for (std::size_t i = 0; i < kept_; ++i) {
    shape[keep_dimensions ? order_[i] : i] = value->shape[i];
  }
  return shape;
}

ValuePtr Rows::restore(Value result) const {
  std::vector<int> inverse(order_.size());
  for (std::size_t i = 0; i < order_.size(); ++i) {
    inverse[order_[i]] = static_cast<int>(i);
  }
  return permute(share(std::move(result)), inverse);
}

}  // namespace kassay
