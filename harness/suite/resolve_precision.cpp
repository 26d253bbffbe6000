#include "harness/suite/resolve_precision.h"

#include "references/suggest.h"

namespace kassay {
namespace {

void declare_precision(Precision& precision, const std::string& key, const std::string& value, const Place& place) {
  if (key == "math") {
    const std::vector<std::string> choices{"precise", "approximate", "fast"};
    if (std::ranges::count(choices, value) == 0) {
      place.fail(unknown_name("kind of math", value, choices));
    }
    precision.approximate = value != "precise";
    precision.flush = value == "fast";
    return;
  }
  if (key == "accumulate" && value == "fp8_fast") {
    precision.fp8_fast = true;
    return;
  }
  if (key == "multiply") {
    precision.tf32 = value == "tf32";
    if (precision.tf32 || value == "ieee") {
      return;
    }
  }
  const auto dtype = parse_dtype(value);
  if (!dtype) {
    place.fail(unknown_name(key + " format", value,
                            {"f64", "f32", "f16", "bf16",
                             key == "multiply"     ? "tf32"
                             : key == "accumulate" ? "fp8_fast"
                                                   : "e4m3"}));
  }
  // An axis of dtypes may hold integers too, whose arithmetic is exact.
  if (is_float(*dtype)) {
    (key == "accumulate" ? precision.accumulate
     : key == "multiply" ? precision.multiply
                         : precision.intermediate) = dtype;
  }
}

}  // namespace

Precision resolve_precision(const Invocation& invocation, const Scope& scope) {
  Precision precision;
  const KernelSpec& kernel = invocation.suite->kernel;
  const bool on_gpu = kernel.descriptor->language != Language::kHostCpp && invocation.kernel.target != "cpu";
  precision.tensor_cores = on_gpu;
  for (const auto& [key, value] : kernel.descriptor->default_precision(on_gpu)) {
    declare_precision(precision, key, value, kernel.place);
  }
  for (const auto& arg : invocation.args) {
    const bool is_input = arg.is_in_image() && arg.spec->role != Role::kOut && arg.spec->role != Role::kScratch;
    precision.wide = precision.wide || (is_input && arg.dtype == DType::kF64);
    precision.wide_integers =
        precision.wide_integers || (arg.is_checked() && !is_float(arg.dtype) && bytes_of(arg.dtype) == 8);
  }
  for (const auto& [key, setting] : invocation.suite->precision) {
    if (const Json value = setting.evaluate(scope); !value.is_null()) {
      declare_precision(precision, key, plain_text(value), setting.place());
    }
  }
  return precision;
}

}  // namespace kassay
