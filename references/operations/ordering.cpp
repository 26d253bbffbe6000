// Maxima, minima and sorting.
#include <numeric>

#include "references/operations/elementwise.h"

namespace kassay {
namespace {

// NaN comes last, as in NumPy.
bool sorts_before(const Value& x, std::int64_t i, std::int64_t j) {
  return x.is_real() ? x.reals[i] < x.reals[j] || (std::isnan(x.reals[j]) && !std::isnan(x.reals[i]))
                     : x.integers[i] < x.integers[j];
}

// The extreme so far. A NaN wins, and so does the first of equals.
class RunningExtreme {
 public:
  RunningExtreme(const Value& x, std::int64_t first, bool largest) : x_(x), best_(first), sign_(largest ? 1 : -1) {}

  void include(std::int64_t i) {
    const bool better =
        std::isnan(x_.number(i)) || (sign_ > 0 ? sorts_before(x_, best_, i) : sorts_before(x_, i, best_));
    best_ = better && !std::isnan(x_.number(best_)) ? i : best_;
    unknown_ = unknown_ || x_.error(i) == kInfinity;
    if (x_.error(i) > 0) {
      farthest_ = std::max(farthest_, sign_ * x_.number(i) + x_.error(i));
    }
  }
  [[nodiscard]] std::int64_t position() const { return best_; }
  [[nodiscard]] double error() const {
    return unknown_ ? kInfinity : std::max(x_.error(best_), farthest_ - sign_ * x_.number(best_));
  }

 private:
  const Value& x_;
  std::int64_t best_;
  double sign_;
  double farthest_ = -kInfinity;
  bool unknown_ = false;
};

Value picked(const Rows& rows, const Shape& shape, const Array<std::int64_t>& positions, Array<double> errors) {
  Value result = gather(*rows.value, shape, positions);
  result.errors = std::move(errors);
  result.sum = nullptr;
  result.signed_zeros = false;
  return result;
}

Value extremes_of(const Rows& rows, const Shape& shape, bool largest, bool running) {
  if (rows.length == 0) {
    throw ExpressionError("no elements have no maximum or minimum");
  }
  Array<std::int64_t> positions(rows.value->placeholder ? 0 : element_count(shape));
  Array<double> errors(positions.size());
  rows.for_each([&](std::int64_t row) {
    RunningExtreme extreme(*rows.value, row * rows.length, largest);
    for (std::int64_t i = row * rows.length; i < (row + 1) * rows.length; ++i) {
      extreme.include(i);
      positions[running ? i : row] = extreme.position();
      errors[running ? i : row] = extreme.error();
    }
  });
  return picked(rows, shape, positions, std::move(errors));
}

Object extreme_reduction(const Call& call, bool largest) {
  ValuePtr x = call.tensor(0);
  // Python's max(a, b), for settings.
  if (x->rank() == 0 && !call[1].is_none()) {
    const char* function = largest ? "maximum" : "minimum";
    x = apply_function(function, {x, call.tensor(1)}, call.context);
    return {call[2].is_none() ? x : apply_function(function, {x, call.tensor(2)}, call.context)};
  }
  const Rows rows(x, call.axes(1, x->rank()));
  return {share(extremes_of(rows, rows.reduced_shape(call[2].truth()), largest, false))};
}

// Kernels disagree on a row of nothing but NaN: it depends on the value that they start from.
Object extreme_skipping_nan(const Call& call, bool largest) {
  const Rows rows(call.tensor(0), call.axes(1, call.tensor(0)->rank()));
  const Shape shape = rows.reduced_shape(call[2].truth());
  Rows numbers = rows;
  Value replaced = *rows.value;
  std::ranges::replace_if(replaced.reals, [](double x) { return std::isnan(x); }, largest ? -kInfinity : kInfinity);
  numbers.value = share(std::move(replaced));
  Value result = extremes_of(numbers, shape, largest, false);
  for (std::int64_t row = 0; row < std::ssize(result.reals); ++row) {
    const auto first = rows.value->reals.begin() + row * rows.length;
    if (std::all_of(first, first + rows.length, [](double x) { return std::isnan(x); })) {
      result.errors[row] = kInfinity;
    }
  }
  return {share(std::move(result))};
}

Object extreme_scan(const Call& call, bool largest) {
  const Rows rows(call.tensor(0), {call.axis(1, call.tensor(0)->rank())});
  return {rows.restore(extremes_of(rows, rows.value->shape, largest, true))};
}

bool may_trade_places(const Value& x, std::int64_t i, std::int64_t j) {
  const double doubt = x.error(i) + x.error(j);
  return i != j && doubt > 0 && !(std::abs(x.number(i) - x.number(j)) > doubt);
}

Value make_indices(const Value& x, const Shape& shape) {
  Value result = make_value(shape, DType::kI64, x.placeholder);
  result.errors.assign(result.integers.size(), 0);
  return result;
}

Object extreme_position(const Call& call, bool largest) {
  const Rows rows(call.tensor(0), call.axes(1, call.tensor(0)->rank()));
  if (rows.length == 0) {
    throw ExpressionError("no elements have no maximum or minimum");
  }
  Value result = make_indices(*rows.value, rows.reduced_shape(call[2].truth()));
  rows.for_each([&](std::int64_t row) {
    const std::int64_t first = row * rows.length;
    RunningExtreme extreme(*rows.value, first, largest);
    for (std::int64_t i = first; i < first + rows.length; ++i) {
      extreme.include(i);
    }
    result.integers[row] = extreme.position() - first;
    for (std::int64_t i = first; i < first + rows.length; ++i) {
      result.errors[row] += may_trade_places(*rows.value, i, extreme.position()) ? kInfinity : 0;
    }
  });
  return {share(std::move(result))};
}

Object sort_operation(const Call& call, bool as_indices) {
  const Rows rows(call.tensor(0), {call.axis(1, call.tensor(0)->rank())});
  const Value& x = *rows.value;
  Array<std::int64_t> positions(x.placeholder ? 0 : x.size());
  std::iota(positions.begin(), positions.end(), 0);
  Array<double> errors(positions.size());
  Value indices = make_indices(x, x.shape);
  rows.for_each([&](std::int64_t row) {
    const std::int64_t first = row * rows.length;
    const std::int64_t end = first + rows.length;
    std::stable_sort(positions.begin() + first, positions.begin() + end,
                     [&](std::int64_t i, std::int64_t j) { return sorts_before(x, i, j); });
    // Sorting moves no value further than the largest error in its row.
    double largest_error = 0;
    for (std::int64_t i = first; i < end; ++i) {
      largest_error = std::max(largest_error, x.error(i));
    }
    const auto near = [&](std::int64_t i, std::int64_t j) {
      return largest_error > 0 && j >= first && j < end &&
             !(std::abs(x.number(positions[i]) - x.number(positions[j])) > 2 * largest_error);
    };
    for (std::int64_t i = first; i < end; ++i) {
      errors[i] = largest_error;
      indices.integers[i] = positions[i] - first;
      indices.errors[i] = near(i, i - 1) || near(i, i + 1) ? kInfinity : 0;
    }
  });
  return {rows.restore(as_indices ? std::move(indices) : picked(rows, x.shape, positions, std::move(errors)))};
}

void add_orderings(Library& library) {
  const auto add = [&](const char* signature, Object (*operation)(const Call&, bool), bool flag) {
    library.add(signature, [operation, flag](const Call& call) { return operation(call, flag); });
  };
  add("max|amax(x, axis=None, keepdims=None)", extreme_reduction, true);
  add("min|amin(x, axis=None, keepdims=None)", extreme_reduction, false);
  add("nanmax(x, axis=None, keepdims=False)", extreme_skipping_nan, true);
  add("nanmin(x, axis=None, keepdims=False)", extreme_skipping_nan, false);
  add("cummax(x, axis=-1)", extreme_scan, true);
  add("cummin(x, axis=-1)", extreme_scan, false);
  add("argmax(x, axis=None, keepdims=False)", extreme_position, true);
  add("argmin(x, axis=None, keepdims=False)", extreme_position, false);
  add("sort(x, axis=-1)", sort_operation, false);
  add("argsort(x, axis=-1)", sort_operation, true);
}

const OperationSet kOrderings(add_orderings);

}  // namespace
}  // namespace kassay
