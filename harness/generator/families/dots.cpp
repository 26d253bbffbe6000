// Matrix products: alone, transposed, chained, and summed over a loop that a compiler can pipeline.

#include "harness/generator/families/families.h"
#include "harness/generator/tiles.h"

namespace kassay::generator {
namespace {

constexpr Integer kLargestFactor = 31;

// In the order of Dialect::product_extents.
enum class Side { kRows, kColumns, kDepth };

std::int64_t dot_extent(Builder& builder, Side side) {
  if (const auto& own = builder.dialect().product_extents; !own.empty()) {
    return builder.choose(own.at(static_cast<std::size_t>(side)));
  }
  const std::int64_t extent = builder.some_extent();
  return extent >= 16 || builder.dialect().tiles_rows ? extent : builder.choose<std::int64_t>({16, 32, 64});
}

Type sum_type(DType dtype, std::int64_t rows, std::int64_t columns) {
  require(dtype == DType::kF16 || dtype == DType::kBF16 || dtype == DType::kF32 || dtype == DType::kI8,
          "no dot of this dtype");
  return {is_float(dtype) ? DType::kF32 : DType::kI32, {rows, columns}};
}

int factor(Builder& builder, const Type& type, bool is_right) {
  if (builder.dialect().tiles_rows && is_right) {
    return builder.input(type, kLargestFactor);
  }
  if (!builder.dialect().tiles_rows && builder.one_in(3)) {
    const int source = builder.input({type.dtype, {type.shape[1], type.shape[0]}}, kLargestFactor);
    return builder.add({.kind = Kind::kTranspose, .type = type, .operands = {source}});
  }
  return builder.one_in(2) ? builder.input(type, kLargestFactor)
                           : builder.bounded(builder.tile_of(type), kLargestFactor);
}

int product_with(Builder& builder, int left) {
  const Type type = builder.type(left);
  const Type sum = sum_type(type.dtype, type.shape[0], dot_extent(builder, Side::kColumns));
  const int right = factor(builder, {type.dtype, {type.shape[1], sum.shape[1]}}, true);
  const int start = builder.one_in(3) ? builder.bounded(builder.tile_of(sum), 1000) : builder.constant(sum, 0);
  const int product = builder.add_styled({.kind = Kind::kDot, .type = sum, .operands = {left, right, start}});
  return builder.one_in(4) ? builder.applied(Builtin::kAdd, {product, builder.input(sum, 1000)}) : product;
}

Type left_type(Builder& builder, DType dtype) {
  const std::int64_t rows = builder.dialect().tiles_rows ? builder.some_shape()[0] : dot_extent(builder, Side::kRows);
  return {dtype, sum_type(dtype, rows, dot_extent(builder, Side::kDepth)).shape};
}

void add_dot(Builder& builder, DType dtype) {
  product_with(builder, factor(builder, left_type(builder, dtype), false));
}

void add_chain(Builder& builder, DType dtype) {
  const int first = product_with(builder, factor(builder, left_type(builder, dtype), false));
  product_with(builder, builder.cast(builder.bounded(first, 100), dtype));
}

// The reduction meets the layout in which the product was left.
void add_reduced_dot(Builder& builder, DType dtype) {
  const int product = product_with(builder, factor(builder, left_type(builder, dtype), false));
  Type type = builder.type(product);
  const int axis = builder.dialect().tiles_rows || builder.one_in(2) ? 1 : 0;
  type.shape.erase(type.shape.begin() + axis);
  builder.add_styled(
      {.kind = Kind::kReduce, .type = type, .operands = {product}, .builtin = Builtin::kMax, .axis = axis});
}

void add_looped_dot(Builder& builder, DType dtype) {
  require(builder.depth() < 2, "too deep");
  const Type left = left_type(builder, dtype);
  const Type sum = sum_type(dtype, left.shape[0], dot_extent(builder, Side::kColumns));
  const Type right{dtype, {left.shape[1], sum.shape[1]}};
  const int total = builder.add_styled({.kind = Kind::kVariable, .type = sum, .operands = {builder.constant(sum, 0)}});
  const int counter =
      open_loop(builder, 5, builder.dialect().forms.contains("pipelined") && builder.one_in(2) ? "pipelined" : "");
  const int offset = builder.with_number(Builtin::kMul, builder.within(counter, 8), left.shape[1]);
  const int a = moving_window(builder, left, 1, offset);
  const int b = moving_window(builder, right, 0, offset);
  const int next = builder.add_styled({.kind = Kind::kDot, .type = sum, .operands = {a, b, total}});
  builder.add({.kind = Kind::kAssign, .type = sum, .operands = {total, next}});
  builder.add({.kind = Kind::kEnd});
}

}  // namespace

Family dot_family() { return {"dots", {add_dot, add_chain, add_reduced_dot, add_looped_dot, add_looped_dot}}; }

}  // namespace kassay::generator
