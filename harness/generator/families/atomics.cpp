// Atomics whose order cannot matter: each output meets one builtin, and no old value is read.

#include "harness/generator/families/families.h"

namespace kassay::generator {
namespace {

void add_atomic(Builder& builder, Builtin builtin, DType dtype) {
  require(dtype != DType::kBool && is_in(info_of(builtin).domain, dtype), "not for this dtype");
  int value = builder.tile(dtype);
  const Type type = builder.type(value);
  const std::int64_t elements = element_count(type.shape);
  const auto length = builder.choose<std::int64_t>({1, 5, 16, elements});
  const int indices = indices_below(builder, type.shape, length);
  if (builtin == Builtin::kAdd) {
    value = builder.bounded(value, std::max<Integer>(exact_limit(dtype) / (Integer{4} * elements), 3));
  }
  builder.add_styled({.kind = Kind::kAtomic,
                      .type = type,
                      .operands = {indices, value},
                      .builtin = builtin,
                      .memory = builder.some_tensor(dtype, {length}, 11)});
}

// A tile goes into a window of the output, which may be unaligned or cut off. Some run in a loop.
void add_dense_atomic(Builder& builder, Builtin builtin, DType dtype) {
  require(builder.dialect().forms.contains("dense") && dtype != DType::kBool, "no dense atomic");
  const int tile = builder.tile(dtype);
  Statement atomic{.kind = Kind::kAtomic, .type = builder.type(tile), .builtin = builtin};
  atomic.style = builder.choose<std::string>({"dense", "masked", "tile", "tile_fragment", "pairs", "quads"});
  const bool is_aligned = atomic.style == "pairs" || atomic.style == "quads";
  const int value = builder.one_in(8) ? builder.constant(atomic.type, 3) : builder.bounded(tile, 40);
  const auto offset = builder.choose(is_aligned ? Shape{0, 4, 8} : Shape{0, 0, 0, 1, 2, 4, 8});
  atomic.operands = {builder.count(offset), value};
  Shape whole = atomic.type.shape;
  if (!is_aligned) {
    atomic.guarded = builder.one_in(5);
    whole.back() += atomic.guarded ? -(whole.back() + 2) / 4 : builder.choose<std::int64_t>({0, 0, 1, 4});
  }
  whole.back() += offset;
  atomic.memory = builder.some_tensor(dtype, whole, 11);
  if (atomic.style == "masked") {
    const Type mask{DType::kBool, atomic.type.shape};
    atomic.operands.push_back(builder.one_in(2) ? builder.cast(index_tile(builder, mask.shape), DType::kBool)
                                                : builder.tile_of(mask));
  }
  const bool loops = builder.depth() == 0 && builder.one_in(4);
  if (loops) {
    open_loop(builder, 3);
  }
  builder.add(atomic);
  if (loops) {
    builder.add({.kind = Kind::kEnd});
  }
}

}  // namespace

Family atomic_family() {
  Family family{"atomics"};
  for (const Builtin builtin :
       {Builtin::kAdd, Builtin::kAdd, Builtin::kMax, Builtin::kMin, Builtin::kAnd, Builtin::kOr, Builtin::kXor}) {
    family.constructs.emplace_back([=](Builder& builder, DType dtype) { add_atomic(builder, builtin, dtype); });
  }
  for (const Builtin builtin : {Builtin::kAdd, Builtin::kAdd, Builtin::kAdd, Builtin::kMax, Builtin::kMin}) {
    family.constructs.emplace_back([=](Builder& builder, DType dtype) { add_dense_atomic(builder, builtin, dtype); });
  }
  return family;
}

}  // namespace kassay::generator
