#include "harness/blame/blame.h"

#include <fmt/format.h>

#include "harness/blame/inquiry.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::size_t kMostAxesTried = 4;

// A compiler's own switches come first, since they leave the kernel as it is.
void find_workaround(Inquiry& inquiry) {
  Blame& blame = inquiry.result.blame;
  std::vector<Control> changes;
  for (const auto& rules : inquiry.rules) {
    for (const auto& setting : rules.switches) {
      const bool may_help = setting.layer.empty() || setting.layer == blame.layer;
      if (may_help && setting.environment.empty()) {
        changes.push_back(inquiry.control_for(setting));
      }
    }
  }
  const std::size_t switches = changes.size();
  for (const auto& control : inquiry.request.nearby) {
    const bool is_one_axis = control.same_problem && control.changes.size() == 1;
    if (is_one_axis && !inquiry.result.carried && changes.size() < switches + kMostAxesTried) {
      changes.push_back(control);
      changes.back().description = replace_all(control.description, " = ", "=");
    }
  }
  const auto effects = inquiry.experiments->try_each(changes);
  if (const auto cure = std::ranges::find(effects, Effect::kCures); cure != effects.end()) {
    inquiry.result.cures.push_back(changes.at(cure - effects.begin()));
    blame.workaround = inquiry.result.cures.back().description;
  }
}

void find_layer(Inquiry& inquiry) {
  if (inquiry.rules.empty()) {
    inquiry.conclude("unknown", "Nothing is known of the layers of this suite's own adapter.");
  } else if (fails_to_compile(inquiry.request.failing.finding)) {
    blame_compile_failure(inquiry);
  } else if (inquiry.experiments->toolchain().language == Language::kHostCpp) {
    blame_host_result(inquiry);
  } else {
    blame_gpu_result(inquiry);
  }
}

void investigate(Inquiry& inquiry) {
  Experiments& experiments = *inquiry.experiments;
  if (!fails_to_compile(experiments.failing().finding)) {
    experiments.require_time();
  }
  const bool can_trace = experiments.toolchain().repro.contains("blame");
  inquiry.traced = can_trace ? experiments.trace({"--kassay-trace"}) : experiments.trace({});
  if (experiments.effect_of(inquiry.traced.result) != Effect::kStays) {
    inquiry.conclude("unknown",
                     fmt::format("Run again here, the variant gave `{}`.", name_of(inquiry.traced.result.verdict)));
    return;
  }
  inquiry.result.seen_again = true;
  find_layer(inquiry);
  if (inquiry.result.blame.layer != "kernel" && inquiry.result.blame.workaround.empty()) {
    find_workaround(inquiry);
  }
  const Blame& blame = inquiry.result.blame;
  if (inquiry.needs_control && inquiry.request.nearby.empty() && blame.workaround.empty() && blame.fixed_in.empty()) {
    inquiry.conclude(
        "unknown",
        "The compiler also stops in this way on a kernel that is invalid, and no form of this one compiles.");
  }
}

}  // namespace

BlamedFinding blame_finding(Session& session, const BlameRequest& request) {
  Inquiry inquiry{.session = session,
                  .request = request,
                  .rules = blame_rules_of(*request.failing.variant.suite->kernel.descriptor),
                  .experiments = std::make_unique<Experiments>(session, request.failing, request.deadline)};
  Blame& blame = inquiry.result.blame;
  try {
    investigate(inquiry);
  } catch (const BlameOutOfTime&) {
    blame.evidence.push_back({"The rest", "not tried: the time budget ran out"});
    if (blame.reason.empty()) {
      blame.reason = "The time budget ran out.";
    }
  }
  blame.arch = request.arch;
  if (blame.is_of_compiler()) {
    const auto [name, version] = compiler_of(inquiry, blame.layer);
    blame.compiler = trimmed(name + " " + version);
  } else {
    blame.fixed_in.clear();
  }
  return std::move(inquiry.result);
}

}  // namespace kassay
