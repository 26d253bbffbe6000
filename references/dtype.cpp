#include "references/dtype.h"

#include <fmt/format.h>

#include <cctype>
#include <map>

namespace kassay {

std::optional<DType> canonical_dtype(std::string_view text) {
  const auto dtypes = all_dtypes();
  const auto found = std::ranges::find(dtypes, text, &DTypeInfo::name);
  return found == dtypes.end() ? std::nullopt : std::optional(found->dtype);
}

std::optional<DType> parse_dtype(std::string_view text) {
  const auto dtype = parse_tensor_dtype(text);
  return dtype && is_packed(*dtype) ? std::nullopt : dtype;
}

std::optional<DType> parse_tensor_dtype(std::string_view text) {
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
      {"bool_", DType::kBool},       {"fp4", DType::kE2M1},
      {"fp4_e2m1", DType::kE2M1},    {"float4_e2m1", DType::kE2M1}};
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char letter) { return std::tolower(letter); });
  std::string_view name = lower;
  for (const std::string_view prefix : {"torch.", "numpy.", "np.", "jnp.", "tl.", "t.", "std::"}) {
    name.remove_prefix(name.starts_with(prefix) ? prefix.size() : 0);
  }
  name.remove_suffix(name.ends_with("_t") ? 2 : 0);
  for (const auto& type : kDTypes) {
    if (name == type.name || name == type.long_name) {
      return type.dtype;
    }
  }
  const auto found = kOtherSpellings.find(name);
  return found == kOtherSpellings.end() ? std::nullopt : std::optional(found->second);
}

DType unpacked(DType dtype) {
  switch (dtype) {
    case DType::kE2M1:
      return DType::kE4M3;
    case DType::kI4:
      return DType::kI8;
    case DType::kU4:
      return DType::kU8;
    default:
      return dtype;
  }
}

Integer lowest_of(DType dtype) { return is_unsigned(dtype) ? 0 : -highest_of(dtype) - 1; }

Integer highest_of(DType dtype) {
  return dtype == DType::kBool ? 1 : (Integer{1} << (bits_of(dtype) - (is_unsigned(dtype) ? 0 : 1))) - 1;
}

Integer wrap_to(Integer value, DType dtype) {
  if (dtype == DType::kBool) {
    return value != 0 ? 1 : 0;
  }
  const int unused = 128 - bits_of(dtype);
  const UnsignedInteger shifted = static_cast<UnsignedInteger>(value) << unused;
  return is_unsigned(dtype) ? static_cast<Integer>(shifted >> unused) : static_cast<Integer>(shifted) >> unused;
}

std::string to_text(Integer value) { return fmt::format("{}", value); }

}  // namespace kassay
