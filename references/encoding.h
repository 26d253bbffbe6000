#pragma once

#include <cstddef>
#include <cstring>

#include "references/value.h"

namespace kassay {

// Calls `body` with a zero of the signed integer type that is `bytes` wide.
template <typename Body>
decltype(auto) with_width(int bytes, const Body& body) {
  switch (bytes) {
    case 1:
      return body(std::int8_t{});
    case 2:
      return body(std::int16_t{});
    case 4:
      return body(std::int32_t{});
    default:
      return body(std::int64_t{});
  }
}

inline std::uint64_t load_bits(const std::byte* elements, std::int64_t i, int bytes) {
  return with_width(bytes, [&]<typename Word>(Word) -> std::uint64_t {
    std::make_unsigned_t<Word> bits = 0;
    std::memcpy(&bits, elements + i * sizeof bits, sizeof bits);
    return bits;
  });
}

inline void store_bits(std::byte* elements, std::int64_t i, int bytes, std::uint64_t bits) {
  with_width(bytes, [&]<typename Word>(Word) {
    const auto word = static_cast<Word>(bits);
    std::memcpy(elements + i * sizeof word, &word, sizeof word);
  });
}

// The bits of `value` rounded to a float dtype.
inline std::uint64_t encode_real(double value, const DTypeInfo& type) {
  if (type.dtype == DType::kF64) {
    return std::bit_cast<std::uint64_t>(value);
  }
  if (type.dtype == DType::kF32) {
    return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  }
  const Format& format = type.format;
  const std::uint64_t sign_bit = std::uint64_t{1} << (8 * type.bytes - 1);
  const std::uint64_t sign = std::signbit(value) ? sign_bit : 0;
  const double magnitude = format.round(std::abs(value));
  const int fraction_bits = format.digits - 1;
  if (!std::isfinite(magnitude)) {
    const bool as_nan = std::isnan(magnitude) || type.dtype == DType::kE4M3;  // Which has no infinity.
    return sign | (as_nan ? sign_bit - 1 : (sign_bit - 1) >> fraction_bits << fraction_bits);
  }
  if (magnitude < format.smallest_normal()) {
    return sign | static_cast<std::uint64_t>(magnitude / format.smallest());
  }
  const auto bias_change = static_cast<std::uint64_t>(1022 + format.min_exponent) << fraction_bits;
  return sign | ((std::bit_cast<std::uint64_t>(magnitude) >> (52 - fraction_bits)) - bias_change);
}

inline double decode_real(std::uint64_t bits, const DTypeInfo& type) {
  if (type.dtype == DType::kF64) {
    return std::bit_cast<double>(bits);
  }
  if (type.dtype == DType::kF32) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  }
  const Format& format = type.format;
  const std::uint64_t sign_bit = std::uint64_t{1} << (8 * type.bytes - 1);
  const std::uint64_t rest = bits & (sign_bit - 1);
  const int fraction_bits = format.digits - 1;
  const std::uint64_t hidden_bit = std::uint64_t{1} << fraction_bits;
  const auto bias_change = static_cast<std::uint64_t>(1022 + format.min_exponent) << fraction_bits;
  double magnitude = rest < hidden_bit ? static_cast<double>(rest) * format.smallest()
                                       : std::bit_cast<double>((rest + bias_change) << (52 - fraction_bits));
  if (magnitude > format.largest) {
    magnitude = rest % hidden_bit == 0 ? kInfinity : kNaN;
  }
  return (bits & sign_bit) != 0 ? -magnitude : magnitude;
}

// Element i of `value` as a `type`: rounded to nearest, or wrapped.
std::uint64_t encode_element(const Value& value, std::int64_t i, const DTypeInfo& type);
double decode_number(std::uint64_t bits, const DTypeInfo& type);

// Dense and row-major.
void encode_tensor(const Value& value, DType dtype, std::byte* elements);
Value decode_tensor(const std::byte* elements, const Shape& shape, DType dtype);

}  // namespace kassay
