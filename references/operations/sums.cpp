#include "references/operations/sums.h"

#include "references/operations/elementwise.h"
#include "references/operations/likely_roundings.h"

namespace kassay {
namespace {

// Scans often get a thread's prefix by subtracting its own elements from a later one.
constexpr std::int64_t kScanLookAhead = 32;

Value sum_integers(const Rows& rows, const Shape& shape, bool running, Context& context) {
  const Value& x = *rows.value;
  Value result =
      make_value(shape, x.constant ? DType::kI64 : arithmetic_type(x.dtype, context.precision), x.placeholder);
  result.constant = x.constant;
  result.errors.assign(result.integers.size(), 0);
  Value magnitudes = make_value({rows.count}, result.dtype, x.placeholder);
  magnitudes.constant = x.constant;
  rows.for_each([&](std::int64_t row) {
    Integer total = 0;
    Integer magnitude = 0;
    double error = 0;
    for (std::int64_t i = row * rows.length; i < (row + 1) * rows.length; ++i) {
      const Integer term = std::clamp(x.integers[i], -(Integer{1} << 90), Integer{1} << 90);
      total += term;
      magnitude += term < 0 ? -term : term;
      error += x.error(i);
      if (running) {
        result.integers[i] = total;
        result.errors[i] = error;
      }
    }
    if (!running) {
      result.integers[row] = total;
      result.errors[row] = error;
    }
    magnitudes.integers[row] = magnitude;
  });
  check_integer_range(magnitudes, context);
  return result;
}

std::vector<RunningSum> sum_rows(const Rows& rows) {
  std::vector<RunningSum> sums(rows.value->placeholder ? 0 : rows.count);
  rows.for_each([&](std::int64_t row) {
    for (std::int64_t i = 0; i < rows.length; ++i) {
      sums[row].add(*rows.value, row * rows.length + i);
    }
  });
  return sums;
}

std::span<const double> row_of(const Rows& rows, std::int64_t row) {
  return std::span(rows.value->reals).subspan(row * rows.length, rows.length);
}

Object sum_operation(const Call& call) {
  const ValuePtr x = call.tensor(0);
  const RealModel model(call.context, {x.get()});
  const Rows rows(x->is_real() ? model.operand(x) : x, call.axes(1, x->rank()));
  const Shape shape = rows.reduced_shape(call[2].truth());
  if (!x->is_real()) {
    return {share(sum_integers(rows, shape, false, call.context))};
  }
  const SumModel accumulator(model);
  Value result = finish_sums(shape, sum_rows(rows), exact_quantum(*rows.value), accumulator);
  // Terms that are sums themselves have parts that cannot be seen here.
  if (result.sum && result.sum->exact && !rows.value->sum && rows.length >= kShortestLikelySum) {
    OpenSum open = *result.sum;
    open.scaled_drift = [rows, step = accumulator.step()] {
      const SharedMaximum roundings;
      rows.for_each([&](std::int64_t row) { roundings.note(likely_roundings(row_of(rows, row), step)); });
      return roundings.value() * step;
    };
    result.sum = std::make_shared<const OpenSum>(std::move(open));
  }
  return {share(std::move(result))};
}

Object cumulative_sum_operation(const Call& call) {
  const ValuePtr x = call[1].is_none() ? reshape(call.tensor(0), {call.tensor(0)->size()}) : call.tensor(0);
  const RealModel model(call.context, {x.get()});
  const Rows rows(x->is_real() ? model.operand(x) : x, {call[1].is_none() ? 0 : call.axis(1, x->rank())});
  if (!x->is_real()) {
    return {rows.restore(sum_integers(rows, rows.value->shape, true, call.context))};
  }
  std::vector<RunningSum> sums(x->placeholder ? 0 : x->size());
  rows.for_each([&](std::int64_t row) {
    RunningSum running;
    for (std::int64_t i = row * rows.length; i < (row + 1) * rows.length; ++i) {
      running.add(*rows.value, i);
      sums[i] = running;
    }
    for (std::int64_t i = 0; i < rows.length; ++i) {
      RunningSum& sum = sums[row * rows.length + i];
      const RunningSum& ahead = sums[row * rows.length + std::min(i + kScanLookAhead, rows.length - 1)];
      sum.magnitude += (ahead.magnitude - sum.magnitude) * 4 / (sum.terms + 4);
      sum.terms += 4;
    }
  });
  return {rows.restore(finish_sums(rows.value->shape, sums, exact_quantum(*rows.value), SumModel(model)))};
}

// A kernel may divide the sum, divide each term, or update a running mean.
double roundings_of_mean(const Rows& rows, std::int64_t row, const RunningSum& sum, std::optional<int> quantum,
                         const SumModel& accumulator) {
  if (rows.value->sum) {
    return static_cast<double>(rows.length);
  }
  const bool adds_exactly = quantum && std::has_single_bit(static_cast<std::uint64_t>(rows.length)) &&
                            sum.magnitude < std::ldexp(1.0, *quantum + accumulator.format().digits);
  return likely_roundings(row_of(rows, row), accumulator.step(), adds_exactly);
}

Bounded mean_of(const RunningSum& sum, double length, double roundings, const RealModel& model) {
  const SumModel accumulator(model);
  const double error = accumulator.may_overflow(sum.magnitude) ? kInfinity : sum.total.error;
  return accumulator.settle({sum.total.value / length, error / length}, sum.magnitude / length, roundings + 6);
}

// The most of any of its sums.
double roundings_of_variance(const Rows& rows, std::int64_t row, double mean, double of_mean, double step) {
  double roundings = of_mean;
  std::vector<double> squares(rows.length);
  for (const double centre : {0.0, mean}) {
    std::ranges::transform(row_of(rows, row), squares.begin(), [&](double x) { return (x - centre) * (x - centre); });
    roundings = std::max(roundings, likely_roundings(squares, step));
  }
  return roundings;
}

// Covers two passes, Welford's update, and the mean of the squares less the square of the mean.
Bounded variance_of(const Rows& rows, std::int64_t row, const RunningSum& sum, double divisor, double mean_roundings,
                    const RealModel& model) {
  const auto length = static_cast<double>(rows.length);
  const Bounded mean = mean_of(sum, length, mean_roundings, model);
  Bounded deviations;
  double squares = 0;
  for (std::int64_t i = row * rows.length; i < (row + 1) * rows.length; ++i) {
    const Bounded x = bounded_at(*rows.value, i);
    const double deviation = x.value - mean.value;
    deviations.value += deviation * deviation;
    deviations.error += x.error > 0 ? (2 * std::abs(deviation) + x.error) * x.error : 0;
    squares += x.reach() * x.reach();
  }
  if (!std::isfinite(mean.value)) {
    return {kNaN, mean.error};
  }
  const double magnitude = squares + 2 * std::abs(mean.value) * sum.magnitude;
  deviations.error += length * mean.error * mean.error + 6 * model.intermediate_unit() * magnitude;
  if (magnitude > model.working().largest) {
    model.note_overflow(std::log2(magnitude / model.working().largest));
    deviations.error = kInfinity;
  }
  const SumModel accumulator(model);
  deviations.error += accumulator.may_overflow(magnitude) ? kInfinity : 0;
  const double roundings = roundings_of_variance(rows, row, mean.value, mean_roundings, accumulator.step());
  return accumulator.settle({deviations.value / divisor, deviations.error / divisor}, magnitude / divisor,
                            roundings + 12);
}

Object moment_operation(const Call& call, bool variance) {
  const ValuePtr x = call.tensor(0);
  const RealModel model(call.context, {x.get()});
  const Rows rows(model.operand(x), call.axes(1, x->rank()));
  const auto length = static_cast<double>(rows.length);
  const double divisor = length - (variance ? call[3].number() : 0);
  if (!(divisor > 0) && length > 0 && rows.count > 0) {
    throw ExpressionError("there are too few elements for a mean or a variance");
  }
  const auto sums = sum_rows(rows);
  Value result = model.make_result(rows.reduced_shape(call[2].truth()));
  const SumModel accumulator(model);
  const auto quantum = x->placeholder ? std::nullopt : exact_quantum(*rows.value);
  rows.for_each([&](std::int64_t row) {
    if (rows.length == 0) {
      set_bounded(result, row, {kNaN, kInfinity});  // Kernels disagree on the mean of nothing.
      return;
    }
    const double roundings = roundings_of_mean(rows, row, sums[row], quantum, accumulator);
    set_bounded(result, row,
                variance ? variance_of(rows, row, sums[row], divisor, roundings, model)
                         : mean_of(sums[row], length, roundings, model));
  });
  return {share(std::move(result))};
}

void add_sums(Library& library) {
  library.add("sum(x, axis=None, keepdims=False)", sum_operation);
  library.add("cumsum(x, axis=None)", cumulative_sum_operation);
  library.add("mean(x, axis=None, keepdims=False)", [](const Call& call) { return moment_operation(call, false); });
  library.add("var(x, axis=None, keepdims=False, ddof=0)",
              [](const Call& call) { return moment_operation(call, true); });
  library.define("std(x, axis=None, keepdims=False, ddof=0)", "sqrt(var(x, axis, keepdims, ddof))");
  library.define("count_nonzero(x, axis=None, keepdims=False)", "sum(x != 0, axis, keepdims)");
  library.define("any(x, axis=None, keepdims=False)", "sum(x != 0, axis, keepdims) > 0");
  library.define("all(x, axis=None, keepdims=False)", "sum(x == 0, axis, keepdims) == 0");
  library.define("scale_and_shift(x, weight, bias)",
                 "(x if weight == None else x * weight) if bias == None else scale_and_shift(x, weight, None) + bias");
  library.define("layer_norm(x, weight=None, bias=None, eps=1e-5, axis=-1)",
                 "scale_and_shift((x - mean(x, axis, True)) * rsqrt(var(x, axis, True) + eps), weight, bias)");
  library.define("rms_norm(x, weight=None, eps=1e-5, axis=-1)",
                 "scale_and_shift(x * rsqrt(mean(x * x, axis, True) + eps), weight, None)");
}

const OperationSet kSums(add_sums);

}  // namespace

std::optional<int> exact_quantum(const Value& terms) {
  if (!terms.errors.empty() || (terms.sum && !terms.sum->exact)) {
    return std::nullopt;
  }
  return terms.sum ? terms.sum->quantum : quantum_of(terms.reals);
}

Value finish_sums(const Shape& shape, const std::vector<RunningSum>& sums, std::optional<int> quantum,
                  const SumModel& model) {
  Value result = model.make_result(shape);
  if (result.placeholder) {
    return result;
  }
  OpenSum open{.magnitudes = Array<double>(sums.size()), .quantum = quantum.value_or(0)};
  double largest = 0;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    open.magnitudes[i] = sums[i].magnitude;
    open.drift = std::max(open.drift, sums[i].terms * model.step());
    largest = std::max(largest, sums[i].magnitude);
  }
  open.exact = quantum && model.is_exact(largest, *quantum);
  for_each_index(std::ssize(sums), [&](std::int64_t i) {
    set_bounded(result, i, model.settle(sums[i].total, sums[i].magnitude, open.exact ? 0 : sums[i].terms));
  });
  result.sum = std::make_shared<const OpenSum>(std::move(open));
  return result;
}

}  // namespace kassay
