#include "harness/suite/resolve_precision.h"

#include <re2/re2.h>

#include <mutex>
#include <set>

#include "references/suggest.h"

namespace kassay {
namespace {

void declare_math(Precision& precision, const std::string& value, const Place& place) {
  const std::vector<std::string> choices{"precise", "approximate", "fast"};
  if (std::ranges::count(choices, value) == 0) {
    place.fail(unknown_name("kind of math", value, choices));
  }
  precision.approximate = value != "precise";
  if (value != "approximate") {
    precision.flush = precision.functions_flush = precision.short_division = value == "fast";
  }
}

// The parts of `math: fast`, for compilers that take only some.
void declare_shortcut(Precision& precision, const std::string& value) {
  static const std::map<std::string, bool Precision::*> kShortcuts{{"flush", &Precision::flush},
                                                                   {"functions_flush", &Precision::functions_flush},
                                                                   {"short_division", &Precision::short_division}};
  precision.*kShortcuts.at(value) = true;
}

// Nothing for an integer dtype: an axis of dtypes may hold those too, and their arithmetic is exact.
std::optional<DType> float_format(const std::string& key, const std::string& value, const std::string& other_choice,
                                  const Place& place) {
  const auto dtype = parse_dtype(value);
  if (!dtype) {
    place.fail(unknown_name(key + " format", value, {"f64", "f32", "f16", "bf16", other_choice}));
  }
  return is_float(*dtype) ? dtype : std::nullopt;
}

void declare_precision(Precision& precision, const std::string& key, const std::string& value, const Place& place) {
  if (key == "math") {
    declare_math(precision, value, place);
  } else if (key == "shortcut") {
    declare_shortcut(precision, value);
  } else if (key == "accumulate") {
    precision.fp8_fast = value == "fp8_fast";
    if (!precision.fp8_fast) {
      precision.accumulate = float_format(key, value, "fp8_fast", place);
    }
  } else if (key == "multiply") {
    precision.tf32 = value == "tf32";
    if (!precision.tf32 && value != "ieee") {
      precision.multiply = float_format(key, value, "tf32", place);
    }
  } else {
    precision.intermediate = float_format(key, value, "e4m3", place);
  }
}

bool is_input(const Arg& arg) {
  return arg.is_in_image() && arg.spec->role != Role::kOut && arg.spec->role != Role::kScratch;
}

// Every variant is matched against the same few patterns.
const RE2& compiled(const std::string& pattern) {
  static std::mutex mutex;
  static std::map<std::string, RE2> patterns;
  const std::lock_guard lock(mutex);
  return patterns.try_emplace(pattern, pattern, RE2::Latin1).first->second;
}

bool has_flag(const KernelRequest& kernel, const std::string& pattern) {
  std::vector<std::string> words = kernel.flags;
  for (const auto& option : kernel.options.items()) {
    words.push_back(option.key() + "=" + plain_text(option.value()));
  }
  return std::ranges::any_of(words,
                             [&](const std::string& word) { return RE2::PartialMatch(word, compiled(pattern)); });
}

bool is_on_gpu(const Invocation& invocation) {
  return invocation.suite->kernel.descriptor->language != Language::kHostCpp && invocation.kernel.target != "cpu";
}

// On some architecture.
bool applies(const PrecisionRule& rule, const Invocation& invocation) {
  const auto is_fp8_input = [](const Arg& arg) {
    return is_input(arg) && (arg.dtype == DType::kE4M3 || arg.dtype == DType::kE5M2);
  };
  return (!rule.on_gpu || is_on_gpu(invocation)) &&
         (!rule.fp8_operands || std::ranges::count_if(invocation.args, is_fp8_input) >= 2) &&
         (rule.flags.empty() || has_flag(invocation.kernel, rule.flags));
}

Precision precision_on(const std::string& arch, const std::vector<const PrecisionRule*>& rules,
                       const Invocation& invocation, const Scope& scope) {
  Precision precision{.tensor_cores = is_on_gpu(invocation)};
  for (const auto& arg : invocation.args) {
    precision.wide = precision.wide || (is_input(arg) && arg.dtype == DType::kF64);
    precision.wide_integers =
        precision.wide_integers || (arg.is_checked() && !is_float(arg.dtype) && bytes_of(arg.dtype) == 8);
  }
  for (const PrecisionRule* rule : rules) {
    if (rule->archs.empty() || std::ranges::count(rule->archs, arch) > 0) {
      for (const auto& [key, value] : rule->set) {
        declare_precision(precision, key, value, invocation.suite->kernel.place);
      }
    }
  }
  for (const auto& [key, setting] : invocation.suite->precision) {
    if (const Json value = setting.evaluate(scope); !value.is_null()) {
      declare_precision(precision, key, plain_text(value), setting.place());
    }
  }
  return precision;
}

}  // namespace

std::vector<const PrecisionRule*> precision_rules_for(const Suite& suite) {
  const auto& all = suite.kernel.descriptor->precision;
  std::string text;
  if (std::ranges::any_of(all, [](const PrecisionRule& rule) { return !rule.source.empty(); })) {
    for (const auto& file : suite.kernel_files()) {
      text += read_file_if_present(file).value_or("") + "\n";
    }
  }
  std::vector<const PrecisionRule*> rules;
  for (const auto& rule : all) {
    if (RE2::PartialMatch(text, compiled(rule.source))) {
      rules.push_back(&rule);
    }
  }
  return rules;
}

void resolve_precision(Invocation& invocation, const Scope& scope) {
  std::vector<const PrecisionRule*> rules;
  std::set<std::string> archs;
  for (const PrecisionRule* rule : invocation.suite->kernel.precision_rules) {
    if (applies(*rule, invocation)) {
      rules.push_back(rule);
      archs.insert(rule->archs.begin(), rule->archs.end());
    }
  }
  invocation.precision = precision_on("", rules, invocation, scope);
  for (const auto& arch : archs) {
    invocation.precision_by_arch[arch] = precision_on(arch, rules, invocation, scope);
  }
}

}  // namespace kassay
