// Loads of windows that are shifted, strided or cut off, loads by index, and masked stores.

#include "harness/generator/families/families.h"

namespace kassay::generator {
namespace {

Integer some_fill(Builder& builder, DType dtype) {
  return builder.dialect().tiles_rows || builder.one_in(2) ? 0 : builder.some_number(dtype);
}

void add_window(Builder& builder, DType dtype) {
  const bool only_rows = builder.dialect().tiles_rows;
  Statement load{.kind = Kind::kLoad, .type = {dtype, builder.some_shape()}, .guarded = builder.one_in(2)};
  load.step = only_rows ? 1 : builder.choose<std::int64_t>({1, 1, 1, 2, 3});
  Shape whole = load.type.shape;
  whole.back() *= load.step;
  for (int axis = 0; axis < load.type.rank(); ++axis) {
    if (only_rows && axis > 0) {
      load.operands.push_back(builder.constant({}, 0));
      continue;
    }
    const int offset = builder.depth() > 0 && builder.one_in(2)
                           ? builder.within(builder.scalar(DType::kI32), 16)
                           : builder.count(builder.choose<Integer>({0, 0, 1, 3, 4, 8, 16, 32}));
    load.operands.push_back(offset);
    whole[axis] += static_cast<std::int64_t>(builder.range(offset).most);
    const auto slack = builder.choose<std::int64_t>({0, 1, 3, 8, 16});
    whole[axis] = std::max<std::int64_t>(whole[axis] + (load.guarded ? -slack : slack), 1);
  }
  load.number = load.guarded ? some_fill(builder, dtype) : 0;
  load.memory = builder.some_tensor(dtype, whole);
  builder.add_styled(load);
}

void add_fetch(Builder& builder, DType dtype) {
  const auto length = builder.choose<std::int64_t>({7, 32, 100, 256});
  const int indices = indices_below(builder, builder.some_shape(), length);
  builder.add({.kind = Kind::kFetch,
               .type = {dtype, builder.type(indices).shape},
               .operands = {indices},
               .memory = builder.some_tensor(dtype, {length})});
}

// The mask alone keeps it inside its memory.
void add_masked_fetch(Builder& builder, DType dtype) {
  const int indices = index_tile(builder, builder.some_shape());
  const Range range = builder.range(indices);
  require(range.most > 0, "nothing would be read");
  const auto length = builder.between(1, static_cast<std::int64_t>(std::min<Integer>(range.most, 4096)));
  int mask = builder.applied(Builtin::kLess, {indices, builder.count(length)});
  if (range.least < 0) {
    mask = builder.applied(Builtin::kAnd, {mask, builder.with_number(Builtin::kGreater, indices, -1)});
  }
  builder.add({.kind = Kind::kFetch,
               .type = {dtype, builder.type(indices).shape},
               .operands = {indices, mask},
               .number = some_fill(builder, dtype),
               .memory = builder.some_tensor(dtype, {length})});
}

void add_masked_store(Builder& builder, DType dtype) {
  require(builder.depth() == 0, "a store must run exactly once");
  const int value = builder.tile(dtype);
  const Type type = builder.type(value);
  const int mask = builder.one_in(2) ? builder.cast(index_tile(builder, type.shape), DType::kBool)
                                     : builder.tile_of({DType::kBool, type.shape}, value);
  builder.add({.kind = Kind::kStore,
               .type = type,
               .operands = {value, mask},
               .memory = builder.some_tensor(dtype, type.shape)});
}

}  // namespace

int moving_window(Builder& builder, const Type& type, int axis, int offset) {
  Statement load{.kind = Kind::kLoad, .type = type, .guarded = builder.one_in(3)};
  Shape whole = type.shape;
  whole[axis] += static_cast<std::int64_t>(builder.range(offset).most);
  whole[axis] -= load.guarded ? std::min<std::int64_t>(8, type.shape[axis] / 2) : 0;
  load.operands.assign(type.rank(), builder.constant({}, 0));
  load.operands[axis] = offset;
  load.memory = builder.some_tensor(type.dtype, whole, 7);
  return builder.add_styled(load);
}

Family memory_family() { return {"memory", {add_window, add_window, add_fetch, add_masked_fetch, add_masked_store}}; }

}  // namespace kassay::generator
