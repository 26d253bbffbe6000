#include "references/operations/elementwise.h"

namespace kassay {
namespace {

// An online softmax rescales its sum whenever the maximum rises. On drawn inputs that is about log n times.
constexpr double kMostRescales = 32;

// The sum of exp(x - max) over one row, and the range of what a kernel may get for it.
class ExponentialRow {
 public:
  ExponentialRow(const Rows& rows, std::int64_t row, const RealModel& model, double wanted_score)
      : x_(*rows.value), model_(model), first_(row * rows.length), end_(first_ + rows.length) {
    const auto length = static_cast<double>(rows.length);
    shared_error_ = (8 + 8 * std::min(length - 1, kMostRescales)) * model.unit() + 2 * model.intermediate_unit();
    for (std::int64_t i = first_; i < end_; ++i) {
      largest_ = std::isnan(x_.reals[i]) || x_.reals[i] > largest_ ? x_.reals[i] : largest_;
      unknown_ = unknown_ || x_.error(i) == kInfinity;
    }
    for (std::int64_t i = first_; i < end_; ++i) {
      const Range term = term_at(i);
      sum_ = {sum_.low + term.low, sum_.middle + term.middle, sum_.high + term.high};
    }
    const double drift = (length + 6) * SumModel(model).step();
    sum_.low *= std::max(1 - drift, 0.0);
    sum_.high *= 1 + drift;
    if (sum_.high > 2 * sum_.low && std::abs(largest_) >= wanted_score) {
      // The inputs are too large for a useful check.
      const bool has_target = wanted_score > 0 && std::isfinite(largest_);
      model.note_overflow(has_target ? std::log2(std::abs(largest_) / wanted_score) : 4);
      unknown_ = unknown_ || sum_.high > 100 * sum_.low;
    }
    // Kernels disagree on a row that is masked whole.
    unknown_ = unknown_ || largest_ == -kInfinity;
  }

  [[nodiscard]] Bounded probability(std::int64_t i) const {
    const Range term = term_at(i);
    const double value = term.middle / sum_.middle;
    const double spread = std::max(term.high / sum_.low - value, value - term.low / sum_.high);
    return finish({value, term.high > 0 ? spread + 2 * model_.working().smallest_normal() : 0});
  }

  [[nodiscard]] Bounded logarithm() const {
    const double log_sum = std::log(sum_.middle);
    const double spread = std::max(std::log(sum_.high) - log_sum, log_sum - std::log(sum_.low));
    const double rounding = 8 * model_.unit() * (std::abs(largest_) + log_sum + 1);
    return largest_ == kInfinity ? Bounded{largest_, kInfinity} : finish({largest_ + log_sum, spread + rounding});
  }

 private:
  struct Range {
    double low = 0;
    double middle = 0;
    double high = 0;
  };

  // The exponent is off by the operand's error, by scaling it to base 2, and by subtracting the maximum.
  [[nodiscard]] Range term_at(std::int64_t i) const {
    const double exponent = x_.reals[i] - largest_;
    if (exponent == -kInfinity) {
      return {};
    }
    const double error = x_.error(i) + shared_error_ + 2 * model_.unit() * std::abs(x_.reals[i]) -
                         (4 * model_.unit() + model_.intermediate_unit()) * exponent;
    return {std::exp(exponent - error), std::exp(exponent), std::exp(exponent + error)};
  }

  [[nodiscard]] Bounded finish(Bounded result) const {
    if (unknown_ || std::isnan(result.value)) {
      return {result.value, unknown_ ? kInfinity : 0};
    }
    return model_.keep(result);
  }

  const Value& x_;
  const RealModel& model_;
  std::int64_t first_;
  std::int64_t end_;
  double largest_ = -kInfinity;
  double shared_error_ = 0;
  Range sum_;
  bool unknown_ = false;
};

Object softmax_operation(const Call& call) {
  const ValuePtr x = call.tensor(0);
  const RealModel model(call.context, {x.get()});
  const Rows rows(model.operand(x), call.axes(1, x->rank()));
  Value result = model.make_result(rows.value->shape);
  rows.for_each([&](std::int64_t row) {
    const ExponentialRow exponentials(rows, row, model, call.context.wanted_score);
    for (std::int64_t i = row * rows.length; i < (row + 1) * rows.length; ++i) {
      set_bounded(result, i, exponentials.probability(i));
    }
  });
  return {rows.restore(std::move(result))};
}

Object log_sum_exp_operation(const Call& call) {
  const ValuePtr x = call.tensor(0);
  const RealModel model(call.context, {x.get()});
  const Rows rows(model.operand(x), call.axes(1, x->rank()));
  Value result = model.make_result(rows.reduced_shape(call[2].truth()));
  rows.for_each([&](std::int64_t row) {
    set_bounded(result, row, ExponentialRow(rows, row, model, call.context.wanted_score).logarithm());
  });
  return {share(std::move(result))};
}

void add_softmax(Library& library) {
  library.add("softmax(x, axis=-1)", softmax_operation);
  library.add("logsumexp(x, axis=None, keepdims=False)", log_sum_exp_operation);
  library.define("log_softmax(x, axis=-1)", "x - logsumexp(x, axis, True)");
}

const OperationSet kSoftmax(add_softmax);

}  // namespace
}  // namespace kassay
