#include "references/operations/matmul.h"

#include <fmt/format.h>

#include "references/operations/elementwise.h"
#include "references/operations/likely_roundings.h"

namespace kassay {
namespace {

ValuePtr matrix_operand(const ValuePtr& value, const RealModel& model, Context& context) {
  const Precision& precision = context.precision;
  ValuePtr operand = model.operand(value);
  if (precision.multiply && !always_fits(*value, format_of(*precision.multiply))) {
    operand = share(maybe_rounded(*operand, format_of(*precision.multiply), 1, context));
  }
  if (precision.tf32 && model.working().digits < 53 && !always_fits(*value, kTf32)) {
    operand = share(maybe_rounded(*operand, kTf32, 2, context));  // Two half units, since it may truncate.
  }
  return operand;
}

Array<double> reach_of(const Value& value) {
  Array<double> reach(value.reals.size());
  for_each_index(std::ssize(reach), [&](std::int64_t i) {
    reach[i] = (std::isfinite(value.reals[i]) ? std::abs(value.reals[i]) : 0) + value.error(i);
  });
  return reach;
}

// |a| eb + ea (|b| + eb), or nothing for exact operands.
Array<double> inherited_errors(const Value& a, const Value& b, const ProductShape& sizes, ProductHelp& help) {
  Array<double> errors =
      a.errors.empty() ? Array<double>() : multiply_magnitudes(a.errors, reach_of(b), sizes, false, help);
  if (!b.errors.empty()) {
    const Array<double> from_b = multiply_magnitudes(reach_of(a), b.errors, sizes, false, help);
    errors.resize(from_b.size(), 0);
    for_each_index(std::ssize(errors), [&](std::int64_t i) { errors[i] += from_b[i]; });
  }
  return errors;
}

// For each row of `a` and each column of `b`, how many of its elements may be other than zero.
struct NonZeroCounts {
  NonZeroCounts(const Value& a, const Value& b, const ProductShape& sizes)
      : rows(sizes.batch * sizes.m), columns(sizes.batch * sizes.n) {
    const auto counts = [](const Value& x, std::int64_t i) { return x.reals[i] != 0 || x.error(i) != 0 ? 1.0 : 0.0; };
    const std::int64_t grain = kElementsPerThread / (sizes.k + 1) + 1;
    const auto count_row = [&](std::int64_t row) {
      for (std::int64_t k = 0; k < sizes.k; ++k) {
        rows[row] += counts(a, row * sizes.k + k);
      }
    };
    for_each_index(std::ssize(rows), count_row, grain);
    for (std::int64_t batch = 0; batch < sizes.batch; ++batch) {
      in_ranges(sizes.n, grain, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t k = 0; k < sizes.k; ++k) {
          for (std::int64_t column = begin; column < end; ++column) {
            columns[batch * sizes.n + column] += counts(b, (batch * sizes.k + k) * sizes.n + column);
          }
        }
      });
    }
  }

  std::vector<double> rows;
  std::vector<double> columns;
};

// Whether every multiple of 2^quantum up to `largest` is a normal f32 number.
bool fits_f32_digits(double largest, int quantum) {
  return std::abs(quantum) <= 100 && largest < power_of_two(quantum + format_of(DType::kF32).digits);
}

// A larger product has so many results that sparse inputs show any lost term.
constexpr std::int64_t kMostResultsOfLikelyProduct = 64;

// Calls `visit` with the positions in a and in b of the factors of each term of one result.
template <typename Visit>
void for_each_term(const ProductShape& sizes, std::int64_t result, const Visit& visit) {
  const std::int64_t row = result / sizes.n;
  const std::int64_t column = row / sizes.m * sizes.k * sizes.n + result % sizes.n;
  for (std::int64_t k = 0; k < sizes.k; ++k) {
    visit(row * sizes.k + k, column + k * sizes.n);
  }
}

// For OpenSum::scaled_drift. Scaled parts of a product are added outside the tensor cores, so they do not truncate.
std::function<double()> scaled_drift_of(const ValuePtr& a, const ValuePtr& b, const ProductShape& sizes,
                                        const RealModel& model) {
  const std::int64_t results = sizes.batch * sizes.m * sizes.n;
  if (results > kMostResultsOfLikelyProduct || sizes.k < kShortestLikelySum || model.precision().fp8_fast) {
    return {};
  }
  return [a, b, sizes, results, step = SumModel(model).step()] {
    double roundings = 0;
    std::vector<double> terms;
    for (std::int64_t result = 0; result < results; ++result) {
      terms.clear();
      for_each_term(sizes, result, [&](std::int64_t i, std::int64_t j) { terms.push_back(a->reals[i] * b->reals[j]); });
      roundings = std::max(roundings, likely_roundings(terms, step));
    }
    return roundings * step;
  };
}

ValuePtr real_product(const ValuePtr& given_a, const ValuePtr& given_b, const ProductShape& sizes, const Shape& shape,
                      Context& context) {
  const RealModel model(context, {given_a.get(), given_b.get()});
  const SumModel accumulator(model, SumModel::Unit::kMatrix);
  Value result = accumulator.make_result(shape);
  if (result.placeholder || result.size() == 0) {
    return share(std::move(result));
  }
  const ValuePtr a = matrix_operand(given_a, model, context);
  const ValuePtr b = matrix_operand(given_b, model, context);
  OpenSum open{.magnitudes = multiply_magnitudes(a->reals, b->reals, sizes, true, context.products)};
  const Array<double> inherited = inherited_errors(*a, *b, sizes, context.products);
  bool exact_in_f32 = false;
  if (inherited.empty()) {
    const int a_quantum = quantum_of(a->reals);
    const int b_quantum = quantum_of(b->reals);
    const double largest = largest_magnitude(open.magnitudes);
    open.quantum = a_quantum + b_quantum;
    open.exact = accumulator.is_exact(largest, open.quantum);
    open.scaled_drift = open.exact ? scaled_drift_of(a, b, sizes, model) : nullptr;
    exact_in_f32 = fits_f32_digits(largest, open.quantum) && fits_f32_digits(largest_magnitude(a->reals), a_quantum) &&
                   fits_f32_digits(largest_magnitude(b->reals), b_quantum);
  }
  result.reals =
      (exact_in_f32 ? multiply_exact_in_f32 : multiply_matrices)(a->reals, b->reals, sizes, context.products);
  const NonZeroCounts counts(*a, *b, sizes);
  // One more than the additions, for products that round. In f64 accumulation they may still be made in f32.
  const double spare = 1 + (accumulator.step() < model.unit() ? model.unit() / accumulator.step() : 0);
  open.drift = (std::min(std::ranges::max(counts.rows), std::ranges::max(counts.columns)) + spare) * accumulator.step();
  const auto bound_row = [&](std::int64_t row) {
    const double* columns = &counts.columns[row / sizes.m * sizes.n];
    for (std::int64_t column = 0, i = row * sizes.n; column < sizes.n; ++column, ++i) {
      const double terms = open.exact ? 0 : std::min(counts.rows[row], columns[column]) + spare;
      const Bounded sum{result.reals[i], inherited.empty() ? 0 : inherited[i]};
      result.errors[i] = accumulator.settle(sum, open.magnitudes[i], terms).error;
    }
  };
  for_each_index(sizes.batch * sizes.m, bound_row, kElementsPerThread / sizes.n + 1);
  result.sum = std::make_shared<const OpenSum>(std::move(open));
  return share(std::move(result));
}

// Modulo 2^128, for sums too large for doubles.
Integer wide_dot(const Value& a, const Value& b, const ProductShape& sizes, std::int64_t result) {
  UnsignedInteger total = 0;
  for_each_term(sizes, result, [&](std::int64_t i, std::int64_t j) {
    total += static_cast<UnsignedInteger>(a.integers[i]) * static_cast<UnsignedInteger>(b.integers[j]);
  });
  return static_cast<Integer>(total << 8U) >> 8;
}

ValuePtr integer_matrix_product(const Value& a, const Value& b, const ProductShape& sizes, const Shape& shape,
                                Context& context) {
  const DType dtype = arithmetic_type(common_integer_type(a, b), context.precision);
  Value result = make_value(shape, dtype, a.placeholder || b.placeholder);
  if (result.placeholder) {
    return share(std::move(result));
  }
  const Value real_a = maybe_rounded(a, format_of(DType::kF64), 0, context);
  const Value real_b = maybe_rounded(b, format_of(DType::kF64), 0, context);
  const double largest =
      largest_magnitude(multiply_magnitudes(real_a.reals, real_b.reals, sizes, true, context.products));
  context.note_overflow(std::log2(largest / static_cast<double>(highest_of(dtype))));
  const auto in_doubles =
      largest < 0x1p53 ? multiply_matrices(real_a.reals, real_b.reals, sizes, context.products) : Array<double>();
  for_each_index(result.size(), [&](std::int64_t i) {
    result.integers[i] = in_doubles.empty() ? wide_dot(a, b, sizes, i) : truncate_to_integer(in_doubles[i]);
  });
  if (!a.errors.empty() || !b.errors.empty()) {
    result.errors = inherited_errors(real_a, real_b, sizes, context.products);
  }
  return share(std::move(result));
}

Object matmul_operation(const Call& call) {
  ValuePtr a = call.tensor(0);
  ValuePtr b = call.tensor(1);
  if (a->rank() == 0 || b->rank() == 0 || a->shape.back() != b->shape[std::max(b->rank() - 2, 0)]) {
    throw ExpressionError(
        fmt::format("matmul: the shapes {} and {} do not match", to_text(a->shape), to_text(b->shape)));
  }
  const auto batch_of = [](const Value& x) { return Shape(x.shape.begin(), x.shape.end() - std::min(x.rank(), 2)); };
  const Shape batch = broadcast_shapes(batch_of(*a), batch_of(*b));
  const ProductShape sizes{element_count(batch), a->rank() > 1 ? a->shape[a->rank() - 2] : 1, a->shape.back(),
                           b->rank() > 1 ? b->shape.back() : 1};
  Shape shape = batch;
  if (a->rank() > 1) {
    shape.push_back(sizes.m);
  }
  if (b->rank() > 1) {
    shape.push_back(sizes.n);
  }
  const auto in_every_batch = [&](const ValuePtr& x) {
    Shape full = batch;
    full.insert(full.end(), x->shape.end() - std::min(x->rank(), 2), x->shape.end());
    return broadcast_to(x, full);
  };
  return {batched_product(in_every_batch(a), in_every_batch(b), sizes, shape, call.context)};
}

void add_matrix_products(Library& library) {
  library.add("matmul|dot|bmm(a, b)", matmul_operation);
  library.define("outer(a, b)", "flatten(a)[:, None] * flatten(b)");
}

const OperationSet kMatrixProducts(add_matrix_products);

}  // namespace

ValuePtr batched_product(const ValuePtr& a, const ValuePtr& b, const ProductShape& sizes, const Shape& result,
                         Context& context) {
  return a->is_real() || b->is_real() ? real_product(a, b, sizes, result, context)
                                      : integer_matrix_product(*a, *b, sizes, result, context);
}

}  // namespace kassay
