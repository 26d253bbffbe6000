#include "harness/suite/invocation.h"

namespace kassay {
namespace {

// The nearest value of the format on the given side of `limit`.
double representable_towards(double limit, double direction, const Format& format) {
  const double clamped = std::clamp(limit, -format.largest, format.largest);
  const double nearest = format.round(clamped);
  if ((nearest - clamped) * direction >= 0) {
    return nearest;
  }
  return format.round(nearest + direction * std::max(1.25 * format.unit() * std::abs(nearest), format.smallest()));
}

}  // namespace

std::optional<ValueRange> value_range(const Arg& arg) {
  const double min = arg.min.value_or(-kInfinity);
  const double max = arg.max.value_or(kInfinity);
  if (!(min <= max)) {
    return std::nullopt;
  }
  const ValueRange range = is_float(arg.dtype)
                               ? ValueRange{representable_towards(min, 1, format_of(arg.dtype)),
                                            representable_towards(max, -1, format_of(arg.dtype))}
                               : ValueRange{std::max(std::ceil(min), static_cast<double>(lowest_of(arg.dtype))),
                                            std::min(std::floor(max), static_cast<double>(highest_of(arg.dtype)))};
  return range.low <= range.high && range.low >= min && range.high <= max ? std::optional(range) : std::nullopt;
}

}  // namespace kassay
