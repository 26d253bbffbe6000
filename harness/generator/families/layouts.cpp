// Broadcasts, transposes, reshapes and flips.

#include "harness/generator/families/families.h"

namespace kassay::generator {
namespace {

void add_expansion(Builder& builder, DType dtype) {
  int source = builder.tile(dtype);
  if (builder.type(source).rank() == builder.dialect().most_rank) {
    source = builder.input({dtype, {builder.type(source).shape[0]}});
  }
  Type type = builder.type(source);
  const auto axis = builder.dialect().tiles_rows ? 1 : static_cast<int>(builder.between(0, type.rank()));
  const std::int64_t extent = type.rank() > 1 ? 2 : builder.some_extent();
  type.shape.insert(type.shape.begin() + axis, !builder.dialect().tiles_rows && builder.one_in(4) ? 1 : extent);
  const int expanded = builder.add_styled({.kind = Kind::kExpand, .type = type, .operands = {source}, .axis = axis});
  if (builder.dialect().tiles_rows || builder.one_in(2)) {
    const Builtin builtin = dtype == DType::kBool ? Builtin::kXor : Builtin::kMax;
    builder.applied(builtin, {expanded, builder.tile_of(type, expanded)});
  }
}

void add_transpose(Builder& builder, DType dtype) {
  const int source = builder.tile(dtype, 2);
  Type type = builder.type(source);
  const auto axis = static_cast<int>(builder.between(0, type.rank() - 2));
  std::swap(type.shape[axis], type.shape[axis + 1]);
  builder.add_styled({.kind = Kind::kTranspose, .type = type, .operands = {source}, .axis = axis});
}

void add_reshape(Builder& builder, DType dtype) {
  const int source = builder.tile(dtype);
  std::int64_t rest = element_count(builder.type(source).shape);
  Shape shape;
  for (auto rank = builder.between(1, builder.dialect().most_rank); rank > 1; --rank) {
    shape.push_back(
        std::gcd(rest, builder.one_in(2) ? builder.some_extent() : builder.choose<std::int64_t>({2, 4, 8})));
    rest /= shape.back();
  }
  shape.insert(builder.one_in(2) ? shape.begin() : shape.end(), rest);
  require(shape != builder.type(source).shape, "no change");
  builder.add_styled({.kind = Kind::kReshape, .type = {dtype, shape}, .operands = {source}});
}

void add_flip(Builder& builder, DType dtype) {
  const int source = builder.tile(dtype);
  const Type type = builder.type(source);
  const auto axis = static_cast<int>(builder.between(0, type.rank() - 1));
  builder.add_styled({.kind = Kind::kFlip, .type = type, .operands = {source}, .axis = axis});
}

}  // namespace

Family layout_family() { return {"layouts", {add_expansion, add_transpose, add_reshape, add_flip}}; }

}  // namespace kassay::generator
