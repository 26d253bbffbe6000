#pragma once

#include <atomic>
#include <initializer_list>
#include <optional>

#include "references/expression/evaluate.h"

namespace kassay {

// A true value, and how far from it a correct kernel may be.
struct Bounded {
  double value = 0;
  double error = 0;

  [[nodiscard]] bool is_unknown() const { return error == kInfinity; }
  // The largest magnitude that the kernel's value can have.
  [[nodiscard]] double reach() const { return std::abs(value) + error; }
};

inline Bounded bounded_at(const Value& value, std::int64_t i) { return {value.number(i), value.error(i)}; }

inline void set_bounded(Value& value, std::int64_t i, Bounded element) {
  value.reals[i] = element.value;
  value.errors[i] = element.error;
}

// The largest of what several threads report.
class SharedMaximum {
 public:
  void note(double candidate) const {
    for (double seen = value_; candidate > seen && !value_.compare_exchange_weak(seen, candidate);) {
    }
  }
  [[nodiscard]] double value() const { return value_; }

 private:
  mutable std::atomic<double> value_{0};
};

// How a correct kernel may round within one operation on reals. docs/bounds.md has the reasoning.
// When it is destroyed, it tells the context of any overflow.
class RealModel {
 public:
  RealModel(Context& context, std::initializer_list<const Value*> operands);
  RealModel(const RealModel&) = delete;
  RealModel& operator=(const RealModel&) = delete;
  ~RealModel();

  [[nodiscard]] const Precision& precision() const { return context_.precision; }
  [[nodiscard]] const Format& working() const { return working_; }
  // The relative error of one rounding: the kernel's and the reference's own together.
  [[nodiscard]] double unit() const { return working_.unit() + 0x1p-53; }
  // The same for a declared intermediate format, or zero.
  [[nodiscard]] double intermediate_unit() const { return intermediate_ ? intermediate_->unit() : 0; }
  // The absolute error of an underflow.
  [[nodiscard]] double tiny() const { return flushes_ ? working_.smallest_normal() : working_.smallest(); }

  // As reals, with the error of converting them to the precision of this operation.
  [[nodiscard]] ValuePtr operand(const ValuePtr& value) const;
  // An uninitialised result with room for errors.
  [[nodiscard]] Value make_result(Shape shape) const;

  // Adds the error of `count` roundings.
  [[nodiscard]] Bounded round(Bounded x, double count) const {
    return {x.value, x.error + count * (unit() * x.reach() + tiny())};
  }
  // The last step for a finite result: it may be kept in the intermediate format, and is unknown if it can overflow.
  [[nodiscard]] Bounded keep(Bounded x) const;
  // The last step for the result of an elementwise operation on `a` and `b`, finite or not.
  [[nodiscard]] Bounded settle(Bounded result, Bounded a, Bounded b) const;
  void note_overflow(double bits) const { overflow_.note(bits); }
  void note_inexact(double bits) const { context_.inexact_bits = std::max(context_.inexact_bits, bits); }

 private:
  Context& context_;
  DType dtype_;
  Format working_;
  std::optional<Format> intermediate_;
  bool flushes_;
  bool placeholder_ = false;
  bool constant_ = true;
  SharedMaximum overflow_;
};

// How a correct kernel may add up many terms.
class SumModel {
 public:
  enum class Unit { kAdder, kMatrix, kAtomic };

  explicit SumModel(const RealModel& reals, Unit unit = Unit::kAdder);

  [[nodiscard]] const Format& format() const { return format_; }
  // The error of one addition, as a share of the sum of the magnitudes.
  [[nodiscard]] double step() const { return step_; }
  // Whether every partial sum is exact, for exact terms that are multiples of 2^quantum.
  [[nodiscard]] bool is_exact(double largest_magnitude, int quantum) const;
  // Whether some partial sum can overflow, which is then noted.
  [[nodiscard]] bool may_overflow(double magnitude) const;
  // `sum.error` is that of the terms, `terms` counts those that are not zero, and `magnitude` leaves out any that are
  // not finite. Pass no terms for an exact sum.
  [[nodiscard]] Bounded settle(Bounded sum, double magnitude, double terms) const;
  [[nodiscard]] Value make_result(Shape shape) const;

 private:
  const RealModel& reals_;
  Format format_;
  double step_;
  double tiny_;
  int exact_digits_;
};

// The largest q for which every finite element is a multiple of 2^q.
int quantum_of(const Array<double>& values);

// `value` as reals that the kernel may have rounded to `format`, with an error of `roundings` half units where it
// does not hold them. The result's dtype is the caller's to set.
Value maybe_rounded(const Value& value, const Format& format, double roundings, Context& context);
// Whether every value of this dtype and origin is one of `format`.
bool always_fits(const Value& value, const Format& format);

}  // namespace kassay
