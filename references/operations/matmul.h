#pragma once

#include "references/expression/evaluate.h"
#include "references/matrix.h"

namespace kassay {

// The elements of `a` as [batch, m, k] times those of `b` as [batch, k, n], given the shape `result`.
ValuePtr batched_product(const ValuePtr& a, const ValuePtr& b, const ProductShape& sizes, const Shape& result,
                         Context& context);

}  // namespace kassay
