#pragma once

#include "harness/generator/program.h"

// What the statements that work on whole tiles mean. Each function throws Invalid as evaluate() does.
namespace kassay::generator {

// Whether terms whose sizes add up to `total` have one sum in `dtype`, in any order.
bool sums_exactly(Integer total, DType dtype);
// The largest size of a dot's operands. Tensor cores read an f32 as tf32.
Integer dot_operand_limit(DType dtype);
// The largest sum of sizes in a dot, two bits short of f32, since tensor cores truncate as they align their terms.
inline constexpr Integer kDotSumLimit = 1 << 22;

Tensor filled(const Shape& shape, Integer value);
Tensor iota(const Shape& shape, int axis);
Tensor window(const Statement& load, const std::vector<Integer>& offsets);
Tensor fetched(const Statement& fetch, const Tensor& indices, const Tensor* mask);
// An expansion, transpose, reshape, flip or gather.
Tensor rearranged(const Statement& statement, const Tensor& source, const Tensor* indices);
// A reduction, scan or sort of a tile of `dtype`.
Tensor along_lines(const Statement& statement, DType dtype, const Tensor& source);
Tensor dot(DType dtype, const Tensor& a, const Tensor& b, const Tensor& start);

}  // namespace kassay::generator
