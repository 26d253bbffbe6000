// f16, bf16 and fp8 for host kernels. They convert to and from float, rounding to nearest even.
// A kernel's params are macros by the time this is read, so its local names are unusual ones.
#pragma once

namespace kassay {

template <typename kassay_word, int kassay_exponent_bits, int kassay_fraction_bits, bool kassay_has_infinity>
struct narrow_float {
  kassay_word kassay_bits;

  narrow_float() = default;
  narrow_float(float kassay_value) : kassay_bits(static_cast<kassay_word>(kassay_encode(kassay_value))) {}

  operator float() const {
    const unsigned kassay_rest = kassay_bits & kassay_nan;
    float kassay_size = kassay_from_bits((kassay_rest << kassay_dropped) + kassay_rebias);
    if (kassay_rest >= kassay_overflow) {
      kassay_size = kassay_has_infinity && kassay_rest == kassay_overflow ? __builtin_inff() : __builtin_nanf("");
    } else if (kassay_rebias != 0 && kassay_rest >> kassay_fraction_bits == 0) {
      kassay_size =
          kassay_from_bits(kassay_subnormal_shifter + kassay_rest) - kassay_from_bits(kassay_subnormal_shifter);
    }
    return kassay_bits > kassay_nan ? -kassay_size : kassay_size;
  }

  narrow_float& operator+=(float kassay_other) { return *this = *this + kassay_other; }
  narrow_float& operator-=(float kassay_other) { return *this = *this - kassay_other; }
  narrow_float& operator*=(float kassay_other) { return *this = *this * kassay_other; }
  narrow_float& operator/=(float kassay_other) { return *this = *this / kassay_other; }

 private:
  static constexpr unsigned kassay_dropped = 23 - kassay_fraction_bits;
  static constexpr unsigned kassay_rebias = (128U - (1U << (kassay_exponent_bits - 1))) << 23;
  static constexpr unsigned kassay_nan = (1U << (kassay_exponent_bits + kassay_fraction_bits)) - 1;
  static constexpr unsigned kassay_overflow =
      kassay_has_infinity ? kassay_nan >> kassay_fraction_bits << kassay_fraction_bits : kassay_nan;
  // The float whose last place is this format's smallest subnormal.
  static constexpr unsigned kassay_subnormal_shifter = kassay_rebias + ((kassay_dropped + 1) << 23);

  static float kassay_from_bits(unsigned kassay_raw) { return __builtin_bit_cast(float, kassay_raw); }

  static unsigned kassay_encode(float kassay_value) {
    const auto kassay_raw = __builtin_bit_cast(unsigned, kassay_value);
    const unsigned kassay_sign = kassay_raw >> 31 != 0 ? kassay_nan + 1 : 0;
    const unsigned kassay_size = kassay_raw & 0x7fffffffU;
    if (kassay_size > 0x7f800000U) {
      return kassay_sign | kassay_nan;
    }
    if (kassay_rebias != 0 && kassay_size < kassay_rebias + (1U << 23)) {
      const float kassay_shifted = kassay_from_bits(kassay_size) + kassay_from_bits(kassay_subnormal_shifter);
      return kassay_sign | (__builtin_bit_cast(unsigned, kassay_shifted) - kassay_subnormal_shifter);
    }
    const unsigned kassay_half_way = (1U << (kassay_dropped - 1)) - 1 + (kassay_size >> kassay_dropped & 1U);
    const unsigned kassay_rounded = (kassay_size - kassay_rebias + kassay_half_way) >> kassay_dropped;
    return kassay_sign | (kassay_rounded < kassay_overflow ? kassay_rounded : kassay_overflow);
  }
};

using half = narrow_float<unsigned short, 5, 10, true>;
using bfloat16 = narrow_float<unsigned short, 8, 7, true>;
using e4m3 = narrow_float<unsigned char, 4, 3, false>;
using e5m2 = narrow_float<unsigned char, 5, 2, true>;

}  // namespace kassay
