// The Builder's choices of operands and data.

#include <algorithm>

#include "harness/generator/builder.h"
#include "harness/generator/tiles.h"

namespace kassay::generator {

std::optional<int> Builder::recent(const std::function<bool(int id)>& fits) {
  std::vector<int> ids = visible();
  std::erase_if(ids, [&](int id) { return !fits(id); });
  if (ids.empty()) {
    return std::nullopt;
  }
  return one_in(3) ? choose(ids) : ids.back();
}

DType Builder::some_dtype() {
  const auto last = recent([&](int id) { return type(id).rank() > 0; });
  return last && !one_in(4) ? type(*last).dtype : choose(dialect_.dtypes);
}

std::int64_t Builder::some_extent() { return choose(extents_); }

Shape Builder::some_shape(int least_rank) {
  if (!fixed_shape_.empty()) {
    require(std::ssize(fixed_shape_) >= least_rank, "too few axes");
    return fixed_shape_;
  }
  Shape shape{dialect_.tiles_rows ? extents_[0] : some_extent()};
  if (least_rank > 1 || (dialect_.most_rank > 1 && !one_in(4))) {
    shape.push_back(some_extent());
  }
  return shape;
}

int Builder::tile(DType dtype, int least_rank) {
  const auto last = recent([&](int id) { return type(id).rank() >= least_rank; });
  return last && !one_in(8) ? cast(*last, dtype) : input({dtype, some_shape(least_rank)});
}

int Builder::tile_of(const Type& wanted, int other_than) {
  const auto last = recent([&](int id) { return id != other_than && step_to_shape(id, wanted.shape); });
  if (!last || !fixed_shape_.empty() || one_in(4)) {
    return input(wanted);
  }
  return cast(type(*last).shape == wanted.shape ? *last : add(*step_to_shape(*last, wanted.shape)), wanted.dtype);
}

// Values that come by different ways have different layouts, and compilers go wrong where those meet.
std::optional<Statement> Builder::step_to_shape(int id, const Shape& shape) const {
  const Shape own = type(id).shape;
  Statement step{.kind = Kind::kReshape, .type = {type(id).dtype, shape}, .operands = {id}};
  if (own == shape) {
    return step;
  }
  if (dialect_.tiles_rows || own.empty() || shape.empty()) {
    return std::nullopt;
  }
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    Shape thin = shape;
    thin[axis] = 1;
    Shape flat = shape;
    flat.erase(flat.begin() + axis);
    if (shape.size() > 1 && (own == thin || own == flat)) {
      return Statement{.kind = Kind::kExpand, .type = step.type, .operands = {id}, .axis = axis};
    }
  }
  return element_count(own) == element_count(shape) ? std::optional(step) : std::nullopt;
}

int Builder::scalar(DType dtype) {
  if (const auto last = recent([&](int id) { return type(id).rank() == 0; }); last && !one_in(3)) {
    return cast(*last, dtype);
  }
  if (dtype == DType::kI32 && one_in(2)) {
    return add({.kind = Kind::kArgument, .number = between(-70, 70)});
  }
  return constant({dtype, {}}, some_number(dtype));
}

int Builder::count(Integer value) {
  return add({.kind = one_in(2) ? Kind::kArgument : Kind::kConstant, .number = value});
}

Integer Builder::some_number(DType dtype) {
  Integer size = between(1, 9);
  if (one_in(3)) {
    const int most_bits = is_float(dtype) ? format_of(dtype).digits : bits_of(dtype);
    size = Integer{1} << between(0, one_in(3) ? most_bits : 6);
    size += between(-1, 1);
  }
  size = std::min(size, exact_limit(dtype));
  return !is_unsigned(dtype) && one_in(3) ? -size : size;
}

std::shared_ptr<const Tensor> Builder::some_tensor(DType dtype, const Shape& shape, Integer limit) {
  if (limit == 0) {
    limit = choose<Integer>({4, 11, 100, 3000, exact_limit(dtype), exact_limit(dtype)});
  }
  const Integer most = std::min(limit, exact_limit(dtype));
  const Integer least = is_unsigned(dtype) ? 0 : -most;
  Tensor tensor = filled(shape, 0);
  for (Integer& value : tensor.values) {
    value = random_.between(least, most);
    if (most > 100 && one_in(4)) {
      value = choose<Integer>({least, least + 1, 0, 1, most / 2, most / 2 + 1, most, value >> (value > 0 ? 7 : 3)});
    }
  }
  return std::make_shared<const Tensor>(std::move(tensor));
}

int Builder::input(const Type& wanted, Integer limit) {
  if (wanted.rank() > 2) {
    const int flat = input({wanted.dtype, {element_count(wanted.shape)}}, limit);
    return add({.kind = Kind::kReshape, .type = wanted, .operands = {flat}});
  }
  Statement load{.kind = Kind::kLoad, .type = wanted, .guarded = slice_ == Slice::kTail};
  Shape whole = wanted.shape;
  for (int axis = 0; axis < wanted.rank() && slice_ != Slice::kWhole; ++axis) {
    const bool moves = axis == 0 || !dialect_.tiles_rows;
    const std::int64_t offset = moves ? choose<std::int64_t>({1, 4, wanted.shape[axis]}) : 0;
    whole[axis] += offset - (moves && slice_ == Slice::kTail ? (wanted.shape[axis] + 3) / 4 : 0);
    load.operands.push_back(constant({}, offset));
  }
  load.memory = some_tensor(wanted.dtype, whole, limit);
  return add_styled(load);
}

}  // namespace kassay::generator
