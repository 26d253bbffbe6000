#include "harness/blame/experiments.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace kassay {
namespace {

std::string outcome_text(Effect effect, const VariantResult& result) {
  switch (effect) {
    case Effect::kCures:
      return "the fault goes away";
    case Effect::kStays:
      return "the fault stays";
    case Effect::kRefused:
      return "the kernel does not compile";
    case Effect::kOther:
      break;
  }
  return fmt::format("could not tell ({})", name_of(result.verdict));
}

}  // namespace

std::vector<std::string> Traced::each(const std::string& name) const {
  std::vector<std::string> found;
  for (const auto& [file, text] : files) {
    if (file == name || file.ends_with("." + name)) {
      found.push_back(text);
    }
  }
  return found;
}

Experiments::Experiments(Session& session, FailingCase failing, Clock::time_point deadline)
    : failing_(std::move(failing)), tester_(session, failing_.finding, deadline), deadline_(deadline) {}

Traced Experiments::trace(const std::vector<std::string>& flags, bool compile_only) {
  const TemporaryFolder folder;
  SweepOptions options = failing_.options;
  options.out = folder.path();
  options.keep_code = Keep::kEverything;
  options.settings.compile_only = options.settings.compile_only || compile_only;
  const RunResults run = tester_.run({with_flags(flags).applied_to(failing_.variant)}, options);
  Traced traced{.result = run.variants.front()};
  if (!run.compilers.empty()) {
    traced.compiler = run.compilers.front();
  }
  const fs::path kept = folder.path() / traced.result.artifacts;
  traced.log = read_file_if_present(kept / "log.txt").value_or(traced.result.log);
  for (const auto& name : traced.result.code) {
    traced.files.emplace_back(name, read_file(kept / name));
  }
  return traced;
}

void Experiments::require_time() const {
  if (Clock::now() >= deadline_) {
    throw BlameOutOfTime();
  }
}

Effect Experiments::effect_of(const VariantResult& result) const {
  if (tester_.is_fine(result)) {
    return Effect::kCures;
  }
  if (tester_.shows_fault(result)) {
    return Effect::kStays;
  }
  return is_compile_failure(result.verdict) ? Effect::kRefused : Effect::kOther;
}

std::vector<Effect> Experiments::try_each(const std::vector<Control>& changes) {
  if (changes.empty()) {
    return {};
  }
  require_time();
  std::vector<EditedVariant> edits;
  edits.reserve(changes.size());
  for (const auto& change : changes) {
    edits.push_back(change.applied_to(failing_.variant));
  }
  std::vector<Effect> effects;
  for (const auto& result : tester_.run(edits, failing_.options).variants) {
    effects.push_back(effect_of(result));
  }
  return effects;
}

Effect Experiments::try_one(const Control& change, Blame& blame) {
  require_time();
  const SweepOptions& options = change.compiler ? change.compiler->options : failing_.options;
  const VariantResult result = tester_.run({change.applied_to(failing_.variant)}, options).variants.front();
  const Effect effect = effect_of(result);
  blame.evidence.push_back({"With " + change.description, outcome_text(effect, result)});
  return effect;
}

Control Experiments::with_environment(const Environment& variables) const {
  Control control{.compiler = ReadyCompiler{.options = failing_.options}};
  std::vector<std::string> words;
  for (const auto& [name, value] : variables) {
    control.compiler->options.settings.environment[name] = value;
    words.push_back(fmt::format("{}={}", name, value));
  }
  control.description = fmt::to_string(fmt::join(words, " "));
  return control;
}

Control with_flags(const std::vector<std::string>& flags) {
  return {.added_flags = flags, .description = fmt::to_string(fmt::join(flags, " "))};
}

}  // namespace kassay
