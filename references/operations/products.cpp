// Running products of elements; matmul.cpp has the products of matrices.
#include "references/operations/elementwise.h"

namespace kassay {
namespace {

class RunningProduct {
 public:
  void multiply(Bounded factor) {
    const double size = std::abs(factor.value);
    product_ = {product_.value * factor.value, product_.reach() * factor.error + size * product_.error};
    (size > 1 ? growth_ : shrinkage_) += size > 0 ? std::abs(std::log2(size)) : 0;
    ++factors_;
  }

  // In some order the large factors come first, or the small ones.
  [[nodiscard]] Bounded bounded(const RealModel& model) const {
    const SumModel accumulator(model);
    const double range = -std::max(model.working().min_exponent, accumulator.format().min_exponent);
    if (std::max(growth_, shrinkage_) > range) {
      // Smaller inputs help only against growth.
      model.note_overflow(std::isfinite(growth_) ? (growth_ - range) / factors_ : 0);
      return {product_.value, kInfinity};
    }
    const double share = std::expm1(factors_ * (accumulator.step() + model.intermediate_unit()));
    return model.keep({product_.value, product_.error + share * product_.reach()});
  }

 private:
  Bounded product_{1, 0};
  double growth_ = 0;
  double shrinkage_ = 0;
  double factors_ = 0;
};

Value multiply_integer_rows(const Rows& rows, const Shape& shape, bool running, Context& context) {
  const Value& x = *rows.value;
  Value result =
      make_value(shape, x.constant ? DType::kI64 : arithmetic_type(x.dtype, context.precision), x.placeholder);
  result.constant = x.constant;
  std::ranges::fill(result.integers, 1);
  result.errors.assign(result.integers.size(), x.errors.empty() ? 0 : kInfinity);
  constexpr Integer kLimit = Integer{1} << 110;
  rows.for_each([&](std::int64_t row) {
    Integer product = 1;
    for (std::int64_t i = row * rows.length; i < (row + 1) * rows.length; ++i) {
      const bool overflowed = __builtin_mul_overflow(product, x.integers[i], &product);
      product = overflowed ? kLimit : std::clamp(product, -kLimit, kLimit);
      result.integers[running ? i : row] = product;
      if (product == kLimit || product == -kLimit) {
        result.errors[running ? i : row] = kInfinity;
      }
    }
  });
  check_integer_range(result, context);
  return result;
}

Value multiply_rows(const Rows& rows, const Shape& shape, bool running, Context& context) {
  if (!rows.value->is_real()) {
    return multiply_integer_rows(rows, shape, running, context);
  }
  const RealModel model(context, {rows.value.get()});
  const ValuePtr x = model.operand(rows.value);
  Value result = model.make_result(shape);
  rows.for_each([&](std::int64_t row) {
    RunningProduct product;
    for (std::int64_t i = row * rows.length; i < (row + 1) * rows.length; ++i) {
      product.multiply(bounded_at(*x, i));
      if (running) {
        set_bounded(result, i, product.bounded(model));
      }
    }
    if (!running) {
      set_bounded(result, row, product.bounded(model));
    }
  });
  return result;
}

void add_products(Library& library) {
  library.add("prod(x, axis=None, keepdims=False)", [](const Call& call) {
    const Rows rows(call.tensor(0), call.axes(1, call.tensor(0)->rank()));
    return Object{share(multiply_rows(rows, rows.reduced_shape(call[2].truth()), false, call.context))};
  });
  library.add("cumprod(x, axis=None)", [](const Call& call) {
    const ValuePtr x = call[1].is_none() ? reshape(call.tensor(0), {call.tensor(0)->size()}) : call.tensor(0);
    const Rows rows(x, {call[1].is_none() ? 0 : call.axis(1, x->rank())});
    return Object{rows.restore(multiply_rows(rows, rows.value->shape, true, call.context))};
  });
}

const OperationSet kProducts(add_products);

}  // namespace
}  // namespace kassay
