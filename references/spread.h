#pragma once

#include "references/ensemble.h"

namespace kassay {

// How far the runs of an ensemble stray in one output.
class Spread {
 public:
  struct Settings {
    double chance = 0;  // Of a false alarm, for each of the four kinds of test.
    bool gains = false;
    bool free_runs_follow = false;  // They measure the gains then, and the rounded ones do not.
    bool heavy_tails = false;
  };

  Spread(ValuePtr truth, ValuePtr defined, EnsembleOutput output, OutputTrace trace, Settings settings);

  // How many deviations an element may be from its true value.
  [[nodiscard]] double limit() const { return limit_; }

  // By RunMode, in this order.
  void add_rounded(const Value& run);
  void add_free(const Value& run);
  void add_tie(const Value& run);
  // In place of add_rounded(). They may not reach across the end of the weighing runs.
  void add_sums(int runs, const RunSums& sums);
  // Null unless the rounded runs that come next measure gains.
  [[nodiscard]] const Array<double>* weights_for_sums() const;
  // Only the infinities that `other` has too are expected of a kernel.
  void keep_infinities_of(const Value& other);
  // And so for NaN, when special values are being tested.
  void keep_nans_of(const Value& other);

  // The size of the errors, as a share of the output's own.
  [[nodiscard]] double noise() const;
  [[nodiscard]] Expectation expectation(Context& context) &&;
  // For reals whose errors are too large to add up: any finite number of a possible size will do.
  [[nodiscard]] Expectation rough_expectation(Context& context) const;

 private:
  [[nodiscard]] bool counts(std::int64_t i) const;
  [[nodiscard]] double variance(std::int64_t i) const { return squares_.empty() ? 0 : squares_[i] / runs_; }
  [[nodiscard]] double least_variance() const;
  [[nodiscard]] double spacing(double value) const;
  [[nodiscard]] Array<double> as_stored(const Value& value) const;
  [[nodiscard]] ValuePtr with_errors(const Value& centre, double least, Context& context) const;
  void count_runs(int runs);
  void choose_weights();
  void finish_gains(const Expectation& expected, double least, const Precision& precision);

  ValuePtr truth_;
  ValuePtr defined_;
  EnsembleOutput output_;
  OutputTrace trace_;
  Settings settings_;
  double limit_;
  int runs_ = 0;
  Array<double> squares_;  // Infinite where a run was not finite, or was another infinity than the truth.
  std::vector<bool> excused_nans_;
  std::optional<Value> lowest_;  // Over the tie runs, if one differed from the truth.
  std::optional<Value> highest_;
  Expectation::Answers answers_;
  std::shared_ptr<Gains> gains_;
};

}  // namespace kassay
