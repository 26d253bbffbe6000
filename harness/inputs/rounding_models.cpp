#include "harness/inputs/rounding_models.h"

#include <fmt/format.h>

namespace kassay {
namespace {

bool has_tensor_of(const Invocation& invocation, DType dtype) {
  return std::ranges::any_of(invocation.args, [&](const Arg& arg) { return arg.is_in_image() && arg.dtype == dtype; });
}

// The 16-bit format that a kernel with these args may be expected to work in. One that only stores to it has no need.
std::optional<DType> narrow_dtype(const Invocation& invocation) {
  const bool reads_narrow = std::ranges::any_of(invocation.args, [](const Arg& arg) {
    return arg.is_in_image() && arg.spec->role != Role::kOut && is_narrow_float(arg.dtype);
  });
  for (const DType dtype : {DType::kBF16, DType::kF16}) {
    if (reads_narrow && has_tensor_of(invocation, dtype)) {
      return dtype;
    }
  }
  return std::nullopt;
}

}  // namespace

bool has_rounding_models(const Invocation& invocation) {
  return invocation.suite->reference_function && invocation.suite->precision.empty();
}

std::vector<RoundingModel> rounding_models(const Invocation& invocation, const Trace* trace) {
  const bool has_products = trace == nullptr || trace->products;
  Precision precision = invocation.precision;
  precision.approximate = precision.tf32 = false;
  std::vector<RoundingModel> models{{precision.wide ? "f64" : "f32", 0, precision}};
  precision.approximate = true;
  if (trace == nullptr || trace->approximations) {
    models.push_back({"math: approximate", 1, precision});
  }
  precision.tf32 = invocation.precision.tf32;
  if (precision.tf32 && has_products) {
    models.push_back({"multiply: tf32", 2, precision});
  }
  if (const auto narrow = narrow_dtype(invocation)) {
    if (Precision of_products = precision; has_products) {
      of_products.multiply = narrow;
      models.push_back({fmt::format("multiply: {}", name_of(*narrow)), 3, of_products});
    }
    precision.intermediate = narrow;
    precision.only_after_narrow_inputs = true;
    models.push_back({fmt::format("intermediate: {}", name_of(*narrow)), 4, precision});
  }
  return models;
}

Precision judged_precision(const Invocation& invocation) {
  return has_rounding_models(invocation) ? rounding_models(invocation).back().precision : invocation.precision;
}

std::vector<std::pair<std::string, Precision>> wider_precisions(const Invocation& invocation) {
  std::vector<std::pair<std::string, Precision>> wider;
  const auto add = [&](const std::string& name, const auto& change) {
    Precision precision = invocation.precision;
    change(precision);
    if (precision != invocation.precision) {
      wider.emplace_back(name, precision);
    }
  };
  const bool was_narrowed = has_rounding_models(invocation) && narrow_dtype(invocation);
  if (!was_narrowed) {
    add("math: fast", [](Precision& precision) {
      precision.approximate = precision.flush = precision.functions_flush = precision.short_division = true;
    });
    if (invocation.precision.wide) {
      add("accumulate: f32", [](Precision& precision) { precision.accumulate = DType::kF32; });
    }
    add("multiply: tf32", [](Precision& precision) { precision.tf32 = true; });
  }
  if (has_tensor_of(invocation, DType::kE4M3) || has_tensor_of(invocation, DType::kE5M2)) {
    add("accumulate: fp8_fast", [](Precision& precision) { precision.fp8_fast = true; });
  }
  for (const DType dtype : {DType::kF16, DType::kBF16}) {
    if ((dtype == DType::kF16 && has_tensor_of(invocation, DType::kBF16)) ||
        (was_narrowed && dtype != narrow_dtype(invocation))) {
      continue;
    }
    if (!was_narrowed) {
      add(fmt::format("multiply: {}", name_of(dtype)), [&](Precision& precision) { precision.multiply = dtype; });
      add(fmt::format("intermediate: {}", name_of(dtype)),
          [&](Precision& precision) { precision.intermediate = dtype; });
    }
    add(fmt::format("accumulate: {}", name_of(dtype)), [&](Precision& precision) { precision.accumulate = dtype; });
  }
  return wider;
}

}  // namespace kassay
