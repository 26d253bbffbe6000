#include "harness/blame/inquiry.h"

#include <re2/re2.h>

namespace kassay {

void Inquiry::conclude(const std::string& layer, const std::string& reason) {
  result.blame.layer = layer;
  result.blame.reason = reason;
}

Control Inquiry::control_for(const CompilerSwitch& setting) const {
  Control control =
      setting.environment.empty() ? with_flags(setting.flags) : experiments->with_environment(setting.environment);
  if (!setting.workaround.empty()) {
    control.description = setting.workaround;
  }
  return control;
}

Effect Inquiry::try_switch(const CompilerSwitch& setting) {
  const Control control = control_for(setting);
  const Effect effect = experiments->try_one(control, result.blame);
  if (effect == Effect::kCures) {
    result.cures.push_back(control);
    if (result.blame.workaround.empty()) {
      result.blame.workaround = control.description;
    }
  }
  return effect;
}

bool Inquiry::good_compiler_cures() {
  if (!request.good) {
    return false;
  }
  const std::string name = request.good->name.empty() ? "the good compiler" : request.good->name;
  return experiments->try_one({.compiler = request.good, .description = name}, result.blame) == Effect::kCures;
}

bool Inquiry::source_has(const std::string& pattern) const {
  const RE2 sought(pattern, RE2::Latin1);
  return std::ranges::any_of(request.failing.variant.suite->kernel_files(),
                             [&](const fs::path& file) { return RE2::PartialMatch(read_file(file), sought); });
}

std::vector<CrossCheck> Inquiry::cross_check() {
  experiments->require_time();
  auto checks = request.cross_check();
  for (const auto& check : checks) {
    result.blame.evidence.push_back({check.check, check.outcome});
  }
  return checks;
}

}  // namespace kassay
