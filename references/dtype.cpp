#include "references/dtype.h"

#include <fmt/format.h>

#include <cctype>
#include <map>

namespace kassay {

const std::vector<DTypeInfo>& all_dtypes() {
  static const std::vector<DTypeInfo> kTable{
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
  };
  return kTable;
}

const DTypeInfo& info_of(DType dtype) { return all_dtypes()[static_cast<std::size_t>(dtype)]; }

std::optional<DType> canonical_dtype(std::string_view text) {
  const auto found = std::ranges::find(all_dtypes(), text, &DTypeInfo::name);
  return found == all_dtypes().end() ? std::nullopt : std::optional(found->dtype);
}

std::optional<DType> parse_dtype(std::string_view text) {
  static const std::map<std::string_view, DType> kOtherSpellings{
      {"fp64", DType::kF64},         {"double", DType::kF64},
      {"fp32", DType::kF32},         {"float", DType::kF32},
      {"fp16", DType::kF16},         {"half", DType::kF16},
      {"__half", DType::kF16},       {"__nv_bfloat16", DType::kBF16},
      {"float8_e4m3", DType::kE4M3}, {"fp8_e4m3", DType::kE4M3},
      {"fp8e4m3", DType::kE4M3},     {"e4m3fn", DType::kE4M3},
      {"float8e4nv", DType::kE4M3},  {"f8e4m3", DType::kE4M3},
      {"fp8_e5m2", DType::kE5M2},    {"fp8e5m2", DType::kE5M2},
      {"float8e5", DType::kE5M2},    {"f8e5m2", DType::kE5M2},
      {"long", DType::kI64},         {"int", DType::kI32},
      {"short", DType::kI16},        {"boolean", DType::kBool},
      {"bool_", DType::kBool}};
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char letter) { return std::tolower(letter); });
  std::string_view name = lower;
  for (const std::string_view prefix : {"torch.", "numpy.", "np.", "jnp.", "tl.", "t.", "std::"}) {
    name.remove_prefix(name.starts_with(prefix) ? prefix.size() : 0);
  }
  name.remove_suffix(name.ends_with("_t") ? 2 : 0);
  for (const auto& type : all_dtypes()) {
    if (name == type.name || name == type.long_name) {
      return type.dtype;
    }
  }
  const auto found = kOtherSpellings.find(name);
  return found == kOtherSpellings.end() ? std::nullopt : std::optional(found->second);
}

Integer lowest_of(DType dtype) { return is_unsigned(dtype) ? 0 : -highest_of(dtype) - 1; }

Integer highest_of(DType dtype) {
  return dtype == DType::kBool ? 1 : (Integer{1} << (8 * bytes_of(dtype) - (is_unsigned(dtype) ? 0 : 1))) - 1;
}

Integer wrap_to(Integer value, DType dtype) {
  if (dtype == DType::kBool) {
    return value != 0 ? 1 : 0;
  }
  const int unused = 128 - 8 * bytes_of(dtype);
  const UnsignedInteger shifted = static_cast<UnsignedInteger>(value) << unused;
  return is_unsigned(dtype) ? static_cast<Integer>(shifted >> unused) : static_cast<Integer>(shifted) >> unused;
}

std::string to_text(Integer value) { return fmt::format("{}", value); }

std::uint64_t encode_real(double value, const DTypeInfo& type) {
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

double decode_real(std::uint64_t bits, const DTypeInfo& type) {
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

}  // namespace kassay
