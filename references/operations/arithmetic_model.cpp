#include "references/operations/arithmetic_model.h"

#include <mutex>

namespace kassay {
namespace {

constexpr int kQuantumOfZero = 1100;

bool works_in_f64(const Precision& precision, std::initializer_list<const Value*> operands) {
  bool typed = false;
  bool wide = false;
  for (const Value* operand : operands) {
    if (operand->is_real() && !operand->constant) {
      typed = true;
      wide = wide || operand->dtype == DType::kF64;
    }
  }
  return typed ? wide : precision.wide;
}

double bits_over(double magnitude, double limit) { return std::log2(magnitude) - std::log2(limit); }

}  // namespace

bool always_fits(const Value& value, const Format& format) {
  return value.is_real() ? !value.computed && format.includes(format_of(value.dtype))
                         : highest_of(value.dtype) < (Integer{1} << format.digits);
}

Value maybe_rounded(const Value& value, const Format& format, double roundings, Context& context) {
  Value result = make_value(value.shape, value.is_real() ? value.dtype : DType::kF32, value.placeholder);
  result.constant = value.constant;
  result.computed = value.computed;
  result.signed_zeros = value.signed_zeros;
  result.errors.resize(result.reals.size());
  const SharedMaximum overflow;
  for_each_index(std::ssize(result.reals), [&](std::int64_t i) {
    Bounded x = bounded_at(value, i);
    const bool converted_exactly = value.is_real() || truncate_to_integer(x.value) == value.integers[i];
    if (std::isfinite(x.value) && !x.is_unknown() &&
        (x.error > 0 || !converted_exactly || format.round(x.value) != x.value)) {
      x.error += roundings * std::max(format.unit() * x.reach(), format.smallest() / 2);
      if (x.reach() > format.largest) {
        overflow.note(value.constant ? 0 : bits_over(x.reach(), format.largest));
        x.error = kInfinity;
      }
    }
    set_bounded(result, i, x);
  });
  context.note_overflow(overflow.value());
  return result;
}

int quantum_of(const Array<double>& values) {
  std::mutex mutex;
  int quantum = kQuantumOfZero;
  in_ranges(std::ssize(values), kElementsPerThread, [&](std::int64_t begin, std::int64_t end) {
    int local = kQuantumOfZero;
    for (auto i = begin; i < end; ++i) {
      const auto bits = std::bit_cast<std::uint64_t>(values[i]);
      const int exponent = static_cast<int>(bits >> 52U & 0x7ffU);
      const int last_bit = std::max(exponent, 1) - 1075 + std::countr_zero(bits | std::uint64_t{1} << 52U);
      local = std::min(local, bits << 1U == 0 || exponent == 0x7ff ? kQuantumOfZero : last_bit);
    }
    const std::lock_guard lock(mutex);
    quantum = std::min(quantum, local);
  });
  return quantum;
}

RealModel::RealModel(Context& context, std::initializer_list<const Value*> operands)
    : context_(context),
      dtype_(works_in_f64(context.precision, operands) ? DType::kF64 : DType::kF32),
      working_(format_of(dtype_)),
      flushes_(context.precision.flush && dtype_ == DType::kF32) {
  if (context.precision.intermediate && !format_of(*context.precision.intermediate).includes(working_)) {
    intermediate_ = format_of(*context.precision.intermediate);
  }
  for (const Value* operand : operands) {
    placeholder_ = placeholder_ || operand->placeholder;
    constant_ = constant_ && operand->constant;
  }
}

RealModel::~RealModel() { context_.note_overflow(overflow_.value()); }

ValuePtr RealModel::operand(const ValuePtr& value) const {
  const Format& format = intermediate_.value_or(working_);
  if (value->is_real() && (value->computed || (always_fits(*value, format) && !flushes_))) {
    return value;
  }
  // Two roundings for a constant, which the kernel may have worked out in steps.
  Value converted = maybe_rounded(*value, format, value->constant ? 2 : 1, context_);
  for_each_index(flushes_ ? std::ssize(converted.reals) : 0, [&](std::int64_t i) {
    const double magnitude = std::abs(converted.reals[i]);
    converted.errors[i] += magnitude < working_.smallest_normal() ? magnitude : 0;
  });
  if (!value->is_real() || value->constant) {
    converted.dtype = dtype_;
    converted.computed = true;
  }
  return share(std::move(converted));
}

Value RealModel::make_result(Shape shape) const {
  Value result = make_value(std::move(shape), dtype_, placeholder_);
  result.errors.resize(result.reals.size());
  result.constant = constant_;
  result.computed = true;
  return result;
}

Bounded RealModel::keep(Bounded x) const {
  if (!(x.error < kInfinity)) {
    return {x.value, kInfinity};
  }
  double largest = working_.largest;
  if (intermediate_) {
    largest = intermediate_->largest;
    if (x.error > 0 || intermediate_->round(x.value) != x.value) {
      x.error += 2 * intermediate_->unit() * x.reach() + intermediate_->smallest();
    }
  }
  if (x.reach() > largest) {
    note_overflow(bits_over(x.reach(), largest));
    x.error = kInfinity;
  }
  return x;
}

Bounded RealModel::settle(Bounded result, Bounded a, Bounded b) const {
  if (a.is_unknown() || b.is_unknown()) {
    return {result.value, kInfinity};
  }
  if (std::isfinite(result.value)) {
    return keep(result);
  }
  const auto sign_in_doubt = [](Bounded x) { return x.error > 0 && std::abs(x.value) <= x.error; };
  const bool inherited = !std::isfinite(a.value) || !std::isfinite(b.value);
  const bool overflowed = !inherited && std::isinf(result.value) && a.value != 0 && b.value != 0;
  if (overflowed) {
    note_overflow(64);
  }
  const bool determined = inherited ? !sign_in_doubt(a) && !sign_in_doubt(b)
                                    : context_.specials && !overflowed && a.error == 0 && b.error == 0 &&
                                          std::isnan(result.value) && !precision().approximate;
  return {result.value, determined ? 0 : kInfinity};
}

SumModel::SumModel(const RealModel& reals, Unit unit) : reals_(reals) {
  const Precision& precision = reals.precision();
  const bool matrix = unit == Unit::kMatrix;
  format_ = precision.accumulate ? format_of(*precision.accumulate) : reals.working();
  if (matrix && precision.fp8_fast) {
    format_ = kFp8Accumulator;
  }
  const bool truncates = matrix && (precision.tensor_cores || precision.fp8_fast) && format_.digits < 53;
  step_ = (truncates ? 3 : 1) * format_.unit() + 0x1p-53;
  exact_digits_ = format_.digits - (truncates ? 2 : 0);
  // f32 atomics and tensor cores flush subnormals whatever the compiler was told.
  const bool flushes = (precision.flush || truncates || unit == Unit::kAtomic) && format_.min_exponent == -126;
  tiny_ = flushes ? format_.smallest_normal() : format_.smallest();
}

bool SumModel::is_exact(double largest_magnitude, int quantum) const {
  if (largest_magnitude == 0) {
    return true;
  }
  const double excess = std::log2(largest_magnitude) - quantum - exact_digits_;
  if (excess >= 0) {
    reals_.note_inexact(excess + 0x1p-10);
  }
  return excess < 0 && quantum >= format_.min_exponent;
}

bool SumModel::may_overflow(double magnitude) const {
  if (magnitude > format_.largest) {
    reals_.note_overflow(std::min(bits_over(magnitude, format_.largest), 64.0));
  }
  return magnitude > format_.largest;
}

Bounded SumModel::settle(Bounded sum, double magnitude, double terms) const {
  if (may_overflow(magnitude)) {
    return {sum.value, kInfinity};
  }
  if (!std::isfinite(sum.value)) {
    return {sum.value, sum.error < kInfinity ? 0 : kInfinity};
  }
  const double reach = magnitude + sum.error;
  return reals_.keep({sum.value, sum.error + (reach > 0 ? terms * (step_ * reach + tiny_) : 0)});
}

Value SumModel::make_result(Shape shape) const {
  Value result = reals_.make_result(std::move(shape));
  result.dtype = format_.digits == 53 ? DType::kF64 : DType::kF32;
  return result;
}

}  // namespace kassay
