#include "references/spread.h"

#include <atomic>
#include <numeric>

#include "references/student.h"

namespace kassay {
namespace {

// A whole line may share this many roundings that the reference does not show, such as those of a constant.
constexpr double kSharedRoundings = 2;
// How far a draw is narrowed after an overflow of unknown size.
constexpr double kUnknownOverflowBits = 16;
// A rough bound is this many times the largest result or error.
constexpr double kRoughMargin = 1024;

}  // namespace

Spread::Spread(ValuePtr truth, ValuePtr defined, EnsembleOutput output, OutputTrace trace, Settings settings)
    : truth_(std::move(truth)),
      defined_(std::move(defined)),
      output_(std::move(output)),
      trace_(trace),
      settings_(settings),
      limit_(student_limit(kEnsembleRuns,
                           settings.chance / static_cast<double>(std::max<std::int64_t>(truth_->size(), 1)))),
      squares_(truth_->reals.size()) {
  for_each_index(std::ssize(squares_), [&](std::int64_t i) { squares_[i] = 0; });
}

bool Spread::counts(std::int64_t i) const {
  return std::isfinite(truth_->number(i)) && std::isfinite(variance(i)) && (!defined_ || defined_->integers[i] != 0);
}

void Spread::add_rounded(const Value& run) {
  for_each_index(std::ssize(squares_), [&](std::int64_t i) {
    const double truth = truth_->reals[i];
    if (run.reals[i] != truth && !std::isnan(truth)) {
      const double error = run.reals[i] - truth;
      squares_[i] += std::isnan(error) ? kInfinity : error * error;
    }
  });
  if (gains_ && !settings_.free_runs_follow) {
    gains_->add_run(as_stored(run));
  }
  count_runs(1);
}

void Spread::add_sums(int runs, const RunSums& sums) {
  for_each_index(std::ssize(squares_), [&](std::int64_t i) { squares_[i] += sums.squares[i]; });
  if (weights_for_sums() != nullptr) {
    gains_->add_runs(runs, sums.squares_of_lines);
  }
  count_runs(runs);
}

const Array<double>* Spread::weights_for_sums() const {
  return gains_ && !settings_.free_runs_follow ? &gains_->weights() : nullptr;
}

void Spread::count_runs(int runs) {
  runs_ += runs;
  const bool is_quantity = truth_->is_real() || (settings_.free_runs_follow && output_.dtype != DType::kBool);
  if (runs_ == kWeighingRuns && settings_.gains && is_quantity && truth_->size() > 0) {
    choose_weights();
  }
}

void Spread::add_free(const Value& run) {
  if (gains_ && settings_.free_runs_follow) {
    gains_->add_run(as_stored(run));
  }
}

void Spread::add_tie(const Value& run) {
  for (std::int64_t i = 0; i < run.size(); ++i) {
    const bool differs = run.is_real() ? std::abs(run.reals[i] - truth_->reals[i]) > 0 && std::isfinite(run.reals[i])
                                       : run.integers[i] != truth_->integers[i];
    if (!differs) {
      continue;
    }
    if (!lowest_) {
      lowest_ = highest_ = *truth_;
    }
    if (run.is_real()) {
      lowest_->reals[i] = std::min(lowest_->reals[i], run.reals[i]);
      highest_->reals[i] = std::max(highest_->reals[i], run.reals[i]);
      continue;
    }
    lowest_->integers[i] = std::min(lowest_->integers[i], run.integers[i]);
    highest_->integers[i] = std::max(highest_->integers[i], run.integers[i]);
    if (!trace_.stepped && !output_.unordered) {
      answers_[i].insert({truth_->integers[i], run.integers[i]});
    }
  }
}

void Spread::keep_infinities_of(const Value& other) {
  for (std::size_t i = 0; i < squares_.size(); ++i) {
    if (std::isinf(truth_->reals[i]) && other.reals[i] != truth_->reals[i]) {
      squares_[i] = kInfinity;
    }
  }
}

void Spread::keep_nans_of(const Value& other) {
  excused_nans_.resize(squares_.size());
  for (std::size_t i = 0; i < squares_.size(); ++i) {
    excused_nans_[i] = std::isnan(truth_->reals[i]) && !std::isnan(other.reals[i]);
  }
}

double Spread::noise() const {
  double errors = 0;
  double values = 0;
  // Blocks of one length, so that the sums are the same on any number of threads.
  std::vector<std::pair<double, double>> by_block(std::ssize(squares_) / kElementsPerThread + 1);
  const auto sum_block = [&](std::int64_t block) {
    std::pair<double, double> sums;
    const std::int64_t end = std::min((block + 1) * kElementsPerThread, std::ssize(squares_));
    for (std::int64_t i = block * kElementsPerThread; i < end; ++i) {
      if (counts(i)) {
        sums.first += variance(i);
        sums.second += truth_->reals[i] * truth_->reals[i];
      }
    }
    by_block[block] = sums;
  };
  for_each_index(std::ssize(by_block), sum_block, 1);
  for (const auto& [of_errors, of_values] : by_block) {
    errors += of_errors;
    values += of_values;
  }
  return errors > 0 ? std::sqrt(errors / values) : 0;
}

// A kernel may reach a sum by other terms, which cancel less well. So no element of one is held to less than the
// median of them all, not even one that the reference makes exactly zero. Where a few terms dwarf the rest, their
// errors may land anywhere, and only the mean shows their size.
double Spread::least_variance() const {
  std::vector<double> variances;
  const std::int64_t step = std::ssize(squares_) / 65536 | 1;
  for (std::int64_t i = 0; trace_.summed && i < std::ssize(squares_); i += step) {
    if (counts(i) && variance(i) > 0) {
      variances.push_back(variance(i));
    }
  }
  if (variances.empty()) {
    return 0;
  }
  if (settings_.heavy_tails) {
    return std::reduce(variances.begin(), variances.end()) / static_cast<double>(variances.size());
  }
  const auto middle = variances.begin() + (std::ssize(variances) - 1) / 2;
  std::ranges::nth_element(variances, middle);
  return *middle;
}

double Spread::spacing(double value) const {
  if (!is_float(output_.dtype)) {
    return 1;
  }
  const Format& format = format_of(output_.dtype);
  return 2 * format.unit() * std::max(std::abs(value), format.smallest_normal());
}

Array<double> Spread::as_stored(const Value& value) const {
  Array<double> stored(value.size());
  const Format& format = format_of(output_.dtype);
  for_each_index(value.size(),
                 [&](std::int64_t i) { stored[i] = value.is_real() ? format.round(value.reals[i]) : value.number(i); });
  return stored;
}

// These weights give the gain its least variance.
void Spread::choose_weights() {
  Array<double> centres = as_stored(*truth_);
  Array<double> weights(centres.size());
  const double least = least_variance();
  for_each_index(truth_->size(), [&](std::int64_t i) {
    const double step = spacing(centres[i]);
    const double weight = centres[i] / (std::max(variance(i), least) + step * step / 12);
    weights[i] = counts(i) && std::isfinite(weight) ? weight : 0;
  });
  gains_ = std::make_shared<Gains>(output_.shape, output_.dtype, std::move(centres), std::move(weights));
}

void Spread::finish_gains(const Expectation& expected, double least, const Precision& precision) {
  Array<double> missed(truth_->size());
  for_each_index(truth_->size(), [&](std::int64_t i) {
    if (!counts(i) || !expected.is_checked(i) || !std::isfinite(expected.highest(i) - expected.lowest(i))) {
      gains_->leave_out(i);
      missed[i] = 0;
      return;
    }
    // The runs may all have been stored on one side of a boundary, or all have made a jump one way.
    double crossing = std::min(expected.highest(i) - expected.lowest(i), spacing(truth_->number(i)));
    if (lowest_ && !settings_.free_runs_follow) {
      crossing += highest_->number(i) - lowest_->number(i);
    }
    missed[i] = crossing * crossing / 4 + std::max(least - variance(i), 0.0);
  });
  gains_->add_variances(missed);
  int digits = format_of(precision.wide ? DType::kF64 : DType::kF32).digits - 4;
  if (trace_.narrowed > 0) {
    digits = std::min(digits, trace_.narrowed);
  }
  if (is_float(output_.dtype) && bytes_of(output_.dtype) > 1) {
    digits = std::min(digits, format_of(output_.dtype).digits);
  }
  gains_->set_limits(settings_.chance, kSharedRoundings * power_of_two(-digits));
}

ValuePtr Spread::with_errors(const Value& centre, double least, Context& context) const {
  Value result = centre;
  result.computed = true;
  result.errors.resize(squares_.size());
  std::atomic<bool> overflows = false;
  for_each_index(std::ssize(squares_), [&](std::int64_t i) {
    const double truth = truth_->reals[i];
    if (std::isfinite(truth)) {
      result.errors[i] = limit_ * std::sqrt(std::max(variance(i), least));
    } else if (!excused_nans_.empty() && excused_nans_[i]) {
      result.errors[i] = kInfinity;
    } else {
      result.errors[i] = context.specials || (std::isinf(truth) && squares_[i] == 0) ? 0 : kInfinity;
    }
    if (std::isinf(result.errors[i]) && !std::isnan(truth) && (!defined_ || defined_->integers[i] != 0)) {
      overflows.store(true, std::memory_order_relaxed);
    }
  });
  if (overflows) {
    context.note_overflow(kUnknownOverflowBits);
  }
  return share(std::move(result));
}

Expectation Spread::expectation(Context& context) && {
  const double least = least_variance();
  const auto around = [&](const Value& centre) {
    return Expectation(with_errors(centre, least, context), output_.shape, output_.dtype, defined_, output_.unordered,
                       context, output_.sorted_run);
  };
  Expectation expected = around(*truth_);
  if (lowest_) {
    expected.widen(around(*lowest_), around(*highest_), std::move(answers_));
  }
  if (gains_ && !expected.is_exact()) {
    finish_gains(expected, least, context.precision);
    expected.set_gains(std::move(gains_));
  }
  return expected;
}

Expectation Spread::rough_expectation(Context& context) const {
  double largest = 0;
  for (std::int64_t i = 0; i < truth_->size(); ++i) {
    largest = std::max(largest, counts(i) ? std::abs(truth_->reals[i]) + std::sqrt(variance(i)) : 0);
  }
  context.note_overflow(std::log2(largest / format_of(output_.dtype).largest));
  const double deviation = kRoughMargin * largest / limit_;
  // The margin itself may be past the dtype's range, and then an infinity passes too.
  Context unheeded = context;
  return {with_errors(*truth_, deviation * deviation, context),
          output_.shape,
          output_.dtype,
          defined_,
          output_.unordered,
          unheeded,
          output_.sorted_run};
}

}  // namespace kassay
