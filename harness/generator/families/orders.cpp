// Sorts and gathers.

#include "harness/generator/families/families.h"

namespace kassay::generator {
namespace {

void add_sort(Builder& builder, DType dtype) {
  const int source = builder.tile(dtype);
  const Type type = builder.type(source);
  builder.add({.kind = Kind::kSort,
               .type = type,
               .operands = {source},
               .axis = type.rank() - 1,
               .backwards = builder.one_in(2)});
}

void add_gather(Builder& builder, DType dtype) {
  const int source = builder.tile(dtype);
  Type type = builder.type(source);
  const auto axis = static_cast<int>(builder.between(0, type.rank() - 1));
  const std::int64_t choices = type.shape[axis];
  if (builder.one_in(2)) {
    type.shape[axis] = builder.some_extent();
  }
  const int indices = indices_below(builder, type.shape, choices);
  builder.add({.kind = Kind::kGather, .type = type, .operands = {source, indices}, .axis = axis});
}

}  // namespace

Family order_family() { return {"orders", {add_sort, add_gather}}; }

}  // namespace kassay::generator
