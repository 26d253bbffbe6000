#include "harness/suite/spelling.h"

#include <fmt/format.h>

#include <array>

namespace kassay {
namespace {

// In the order of DType. NVRTC has no <cstdint>, so the integers are built-in types.
constexpr std::array<std::string_view, 15> kHostTypes{
    "double",         "float",         "kassay::half", "kassay::bfloat16", "kassay::e4m3",       "kassay::e5m2",
    "long long",      "int",           "short",        "signed char",      "unsigned long long", "unsigned int",
    "unsigned short", "unsigned char", "bool"};
constexpr std::array<std::string_view, 4> kCudaNarrowTypes{"__half", "__nv_bfloat16", "__nv_fp8_e4m3", "__nv_fp8_e5m2"};

std::string spell_non_finite(double value, Language language) {
  if (language == Language::kPython) {
    return fmt::format("{}", value);
  }
  if (std::isnan(value)) {
    return "(0.0/0.0)";
  }
  return value > 0 ? "(1.0/0.0)" : "(-1.0/0.0)";
}

}  // namespace

std::string spell_dtype(DType dtype, Language language) {
  const auto index = static_cast<std::size_t>(dtype);
  if (language == Language::kPython) {
    return std::string(info_of(dtype).long_name);
  }
  const bool cuda_narrow = language == Language::kCudaCpp && is_narrow_float(dtype);
  return std::string(cuda_narrow ? kCudaNarrowTypes.at(index - static_cast<std::size_t>(DType::kF16))
                                 : kHostTypes.at(index));
}

std::string spell(const Json& value, Language language) {
  const bool python = language == Language::kPython;
  if (value.is_string()) {
    const auto dtype = canonical_dtype(value.get_ref<const std::string&>());
    return dtype ? spell_dtype(*dtype, language) : value.get<std::string>();
  }
  if (value.is_array()) {
    const std::string separator = python ? ", " : ",";
    std::string items;
    for (const auto& item : value) {
      items += (items.empty() ? "" : separator) + spell(item, language);
    }
    return python ? "[" + items + "]" : items;
  }
  if (value.is_boolean()) {
    if (python) {
      return value.get<bool>() ? "True" : "False";
    }
    // 1 and 0 serve both `#if` and template arguments.
    return value.get<bool>() ? "1" : "0";
  }
  if (value.is_null()) {
    return python ? "None" : "";
  }
  const bool finite = !value.is_number_float() || std::isfinite(value.get<double>());
  return finite ? dump_json(value) : spell_non_finite(value.get<double>(), language);
}

Json tag_dtypes(const Json& value) {
  if (value.is_string() && canonical_dtype(value.get_ref<const std::string&>())) {
    return {{"dtype", value}};
  }
  if (value.is_number_float() && !std::isfinite(value.get<double>())) {
    return spell(value, Language::kPython);
  }
  Json tagged = value;
  if (tagged.is_structured()) {
    for (auto& item : tagged) {
      item = tag_dtypes(item);
    }
  }
  return tagged;
}

}  // namespace kassay
