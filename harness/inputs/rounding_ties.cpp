#include "harness/inputs/rounding_ties.h"

#include "harness/support/hash.h"

namespace kassay {
namespace {

// Ties keep to an ordinary size, which spans all of e2m1.
constexpr int kLeastTieExponent = -3;
constexpr int kMostTieExponent = 2;

double draw_tie(const Format& format, Random& random) {
  // Wider formats' subnormals are f32's too, which a kernel may flush.
  const bool subnormal = format.min_exponent >= format_of(DType::kF16).min_exponent && random.one_in(8);
  const auto exponent =
      static_cast<int>(subnormal ? random.between(format.min_exponent - format.digits, format.min_exponent - 1)
                                 : random.between(kLeastTieExponent, kMostTieExponent));
  const double spacing = power_of_two(std::max(exponent, format.min_exponent) + 1 - format.digits);
  const double tie = (std::floor(power_of_two(exponent) * (1 + random.uniform()) / spacing) + 0.5) * spacing;
  return tie < format.largest ? tie : tie / 2;
}

}  // namespace

bool can_hold_ties(const Arg& arg, const Format& format) {
  return is_float(arg.dtype) && format_of(arg.dtype).digits > format.digits;
}

TensorEdit ties_of(const Format& format, std::uint64_t seed) {
  return [format, seed](const Arg& arg, Value& value) {
    if (!can_hold_ties(arg, format)) {
      return;
    }
    const Format& own = format_of(arg.dtype);
    const ValueRange range = *value_range(arg);
    // Libraries narrow f64 by way of f32, which neighbours at f32's spacing allow.
    const int single_digits = format_of(DType::kF32).digits;
    const int digits = format.digits < single_digits ? std::min(own.digits, single_digits) : own.digits;
    const std::uint64_t own_seed = hash_number(arg.name(), seed);
    for_each_index(value.size(), [&](std::int64_t i) {
      Random random(own_seed, i);
      double x = draw_tie(format, random);
      if (random.one_in(4)) {
        x += (random.one_in(2) ? 1 : -1) * power_of_two(std::ilogb(x) + 1 - digits);
      }
      x = random.one_in(2) ? x : -x;
      if (x >= range.low && x <= range.high && own.round(x) == x && std::abs(x) >= own.smallest_normal()) {
        value.reals[i] = x;
      }
    });
  };
}

}  // namespace kassay
