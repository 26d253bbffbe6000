// Arithmetic on coordinates, in which compilers track what is contiguous, divisible or constant.

#include "harness/generator/families/families.h"

namespace kassay::generator {
namespace {

int coordinate(Builder& builder, const Shape& shape, int axis) {
  return builder.add_styled({.kind = Kind::kIota, .type = {DType::kI32, shape}, .axis = axis});
}

int index_number(Builder& builder) {
  if (builder.one_in(4)) {
    return builder.bounded(builder.scalar(DType::kI32), 200);
  }
  const Integer size = builder.choose<Integer>({1, 2, 3, 4, 5, 8, 16, 32, 64});
  return builder.count(builder.one_in(3) ? -size : size);
}

int index_step(Builder& builder, int index) {
  const Builtin builtin = builder.choose<Builtin>({Builtin::kAdd, Builtin::kAdd, Builtin::kSub, Builtin::kMul,
                                                   Builtin::kDiv, Builtin::kRem, Builtin::kFloorDiv, Builtin::kFloorMod,
                                                   Builtin::kMin, Builtin::kMax, Builtin::kXor, Builtin::kAnd});
  if (divides(builtin)) {
    return builder.with_number(builtin, index, builder.choose<Integer>({2, 3, 4, 6, 8, 16, 32, -2, -4}));
  }
  const int number = index_number(builder);
  return builder.one_in(5) ? builder.applied(builtin, {number, index}) : builder.applied(builtin, {index, number});
}

void add_index(Builder& builder, DType /*dtype*/) { index_tile(builder, builder.some_shape()); }

void add_masking(Builder& builder, DType dtype) {
  const int value = builder.tile(dtype);
  const int index = index_tile(builder, builder.type(value).shape);
  const Builtin comparison = builder.choose<Builtin>({Builtin::kLess, Builtin::kAtMost, Builtin::kGreater});
  const int limit = builder.count(builder.random().between(builder.range(index).least, builder.range(index).most));
  const int mask = builder.applied(comparison, {index, limit});
  builder.applied(Builtin::kSelect, {mask, value, builder.scalar(dtype)});
}

}  // namespace

int index_tile(Builder& builder, const Shape& shape) {
  const int last_axis = static_cast<int>(shape.size()) - 1;
  int index = coordinate(builder, shape, builder.dialect().tiles_rows || builder.one_in(4) ? 0 : last_axis);
  for (auto steps = builder.between(1, 3); steps > 0; --steps) {
    builder.attempt([&] { index = index_step(builder, index); });
  }
  if (last_axis > 0 && !builder.dialect().tiles_rows && builder.one_in(2)) {
    const int row = coordinate(builder, shape, 0);
    const int stride = builder.count(shape.back() + builder.choose<std::int64_t>({0, 0, 1, 16}));
    index = builder.applied(Builtin::kAdd, {builder.applied(Builtin::kMul, {row, stride}), index});
  }
  return index;
}

int indices_below(Builder& builder, const Shape& shape, std::int64_t count) {
  return builder.within(builder.one_in(2) ? index_tile(builder, shape) : builder.tile_of({DType::kI32, shape}), count);
}

Family index_family() { return {"indices", {add_index, add_masking}}; }

}  // namespace kassay::generator
