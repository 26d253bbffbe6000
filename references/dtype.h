#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kassay {

// Wide enough for every value of i64 and of u64.
__extension__ using Integer = __int128;
__extension__ using UnsignedInteger = unsigned __int128;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// 2^exponent, for exponents of normal doubles.
constexpr double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52U);
}

// A binary floating-point format.
struct Format {
  int digits = 0;        // Bits of significand, the hidden one included.
  int min_exponent = 0;  // Of the smallest normal number.
  double largest = 0;
  bool saturates = false;  // It has neither an infinity nor a NaN.

  // The largest relative error of rounding to nearest.
  [[nodiscard]] constexpr double unit() const { return power_of_two(-digits); }
  [[nodiscard]] constexpr double smallest_normal() const { return power_of_two(min_exponent); }
  [[nodiscard]] constexpr double smallest() const { return smallest_normal() * power_of_two(1 - digits); }
  [[nodiscard]] constexpr bool includes(const Format& other) const {
    return digits >= other.digits && smallest() <= other.smallest() && largest >= other.largest;
  }

  // To nearest, ties to even, in one step. Overflow gives infinity, unless it saturates.
  [[nodiscard]] double round(double x) const {
    if (saturates) {
      x = std::clamp(x, -largest, largest);
    }
    if (digits == 53 || !(std::abs(x) < 0x1p200)) {
      return digits == 53 || std::isnan(x) ? x : std::copysign(kInfinity, x);
    }
    const int exponent = static_cast<int>(std::bit_cast<std::uint64_t>(x) >> 52U & 0x7ffU) - 1023;
    // Adding a number whose last place is the format's spacing makes the hardware do the rounding.
    const double shifter = power_of_two(std::max(exponent, min_exponent) - digits + 53);
    const double rounded = (std::abs(x) + shifter) - shifter;
    return std::copysign(rounded > largest ? kInfinity : rounded, x);
  }
};

enum class DType : std::uint8_t {
  kF64,
  kF32,
  kF16,
  kBF16,
  kE4M3,
  kE5M2,
  kI64,
  kI32,
  kI16,
  kI8,
  kU64,
  kU32,
  kU16,
  kU8,
  kBool,
  kE2M1,
  kI4,
  kU4,
};

struct DTypeInfo {
  DType dtype;
  std::string_view name;       // bf16
  std::string_view long_name;  // bfloat16, as in NumPy and torch
  int bytes;                   // A 4-bit element has a byte to itself everywhere but in an image.
  Format format;               // Floats only.
};

inline constexpr std::array<DTypeInfo, 18> kDTypes{{
    {DType::kF64, "f64", "float64", 8, {53, -1022, std::numeric_limits<double>::max()}},
    {DType::kF32, "f32", "float32", 4, {24, -126, 0x1.fffffep127}},
    {DType::kF16, "f16", "float16", 2, {11, -14, 65504}},
    {DType::kBF16, "bf16", "bfloat16", 2, {8, -126, 0x1.fep127}},
    {DType::kE4M3, "e4m3", "float8_e4m3fn", 1, {4, -6, 448}},
    {DType::kE5M2, "e5m2", "float8_e5m2", 1, {3, -14, 57344}},
    {DType::kI64, "i64", "int64", 8},
    {DType::kI32, "i32", "int32", 4},
    {DType::kI16, "i16", "int16", 2},
    {DType::kI8, "i8", "int8", 1},
    {DType::kU64, "u64", "uint64", 8},
    {DType::kU32, "u32", "uint32", 4},
    {DType::kU16, "u16", "uint16", 2},
    {DType::kU8, "u8", "uint8", 1},
    {DType::kBool, "bool", "bool", 1},
    {DType::kE2M1, "e2m1", "float4_e2m1fn", 1, {2, 0, 6, true}},
    {DType::kI4, "i4", "int4", 1},
    {DType::kU4, "u4", "uint4", 1},
}};

// All but the packed ones.
constexpr auto all_dtypes() { return std::span(kDTypes).first<static_cast<std::size_t>(DType::kE2M1)>(); }
constexpr const DTypeInfo& info_of(DType dtype) { return kDTypes[static_cast<std::size_t>(dtype)]; }
inline std::string_view name_of(DType dtype) { return info_of(dtype).name; }
inline int bytes_of(DType dtype) { return info_of(dtype).bytes; }
inline const Format& format_of(DType dtype) { return info_of(dtype).format; }
constexpr bool is_float(DType dtype) { return dtype <= DType::kE5M2 || dtype == DType::kE2M1; }
constexpr bool is_narrow_float(DType dtype) { return is_float(dtype) && dtype > DType::kF32; }
constexpr bool is_unsigned(DType dtype) {
  return (dtype >= DType::kU64 && dtype <= DType::kBool) || dtype == DType::kU4;
}
constexpr bool is_packed(DType dtype) { return dtype >= DType::kE2M1; }
inline int bits_of(DType dtype) { return is_packed(dtype) ? 4 : 8 * bytes_of(dtype); }
// The narrowest dtype of whole bytes that holds all of its values.
DType unpacked(DType dtype);

// Takes the usual spellings, in any letter case.
std::optional<DType> parse_dtype(std::string_view text);
// Takes only the short names, which is how an axis holds a dtype.
std::optional<DType> canonical_dtype(std::string_view text);
// Neither of those takes a packed dtype, whose name stays plain text in an axis or a param: `int4` is also a vector of
// four in CUDA. This takes any.
std::optional<DType> parse_tensor_dtype(std::string_view text);

Integer lowest_of(DType dtype);
Integer highest_of(DType dtype);
// Two's complement wrap-around; for bool, whether it is not zero.
Integer wrap_to(Integer value, DType dtype);
std::string to_text(Integer value);
// Towards zero. Far outside every dtype it saturates, and NaN gives zero.
inline Integer truncate_to_integer(double value) {
  if (std::abs(value) < 0x1p63) {
    return static_cast<std::int64_t>(value);
  }
  return std::isnan(value) ? 0 : static_cast<Integer>(std::clamp(value, -0x1p100, 0x1p100));
}

// Converting 128 bits takes a library call, so the usual case avoids it.
inline double to_real(Integer value) {
  const auto narrow = static_cast<std::int64_t>(value);
  return narrow == value ? static_cast<double>(narrow) : static_cast<double>(value);
}

}  // namespace kassay
