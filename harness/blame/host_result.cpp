// Blames a wrong result or a crash of host code.
#include <fmt/format.h>

#include "harness/blame/inquiry.h"
#include "harness/repro/cross_checks.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

// The sanitizers see none of these. True if one explains the fault, or may.
bool depends_on_what_is_not_promised(Inquiry& inquiry) {
  const std::vector<Control> changes{
      with_flags({"-ftrivial-auto-var-init=zero"}), with_flags({"-O0", "-ftrivial-auto-var-init=pattern"}),
      with_flags({"-fno-strict-aliasing"}), with_flags({"-fno-fast-math", "-ffp-contract=off"})};
  const auto effects = inquiry.experiments->try_each(changes);
  if (effects[1] == Effect::kStays || effects[1] == Effect::kOther) {
    inquiry.conclude("kernel", "Even unoptimised, its result depends on what uninitialised variables hold.");
    return true;
  }
  for (const std::size_t i : {0, 2, 3}) {
    if (effects[i] != Effect::kCures) {
      continue;
    }
    inquiry.result.blame.workaround = changes[i].description;
    const std::string warnings = inquiry.experiments->trace({"-Wstrict-aliasing=2", "-Wuninitialized"}, true).log;
    if (contains(warnings, "[-Wstrict-aliasing]") || contains(warnings, "uninitialized]")) {
      inquiry.conclude("kernel", fmt::format("It is right with {}, and the compiler warns of undefined behaviour.",
                                             changes[i].description));
    } else {
      inquiry.conclude("unknown", fmt::format("It is right with {}, so it may count on what C++ does not promise.",
                                              changes[i].description));
    }
    return true;
  }
  return false;
}

void blame_fault_at_every_level(Inquiry& inquiry, const std::vector<CrossCheck>& checks) {
  const bool second_compiler_is_right = std::ranges::any_of(checks, [](const CrossCheck& check) {
    return check.check.starts_with(kSecondCompiler) && check.outcome == kPasses;
  });
  if (inquiry.good_compiler_cures()) {
    inquiry.conclude("host", "The sanitizers find nothing, and the good compiler gets the same source right.");
  } else if (second_compiler_is_right) {
    inquiry.conclude("unknown", "It fails unoptimised, and not on a second compiler: C++ may allow both results.");
  } else {
    inquiry.conclude("kernel", "It fails in the same way with no optimisation.");
  }
}

}  // namespace

void blame_host_result(Inquiry& inquiry) {
  const auto checks = inquiry.cross_check();
  if (const auto found = std::ranges::find_if(checks, &CrossCheck::blames_kernel); found != checks.end()) {
    inquiry.conclude("kernel", fmt::format("{} found a fault in it.", found->check));
    return;
  }
  if (inquiry.request.failing.finding.verdict == Verdict::kFlaky) {
    inquiry.conclude("unknown", "It fails only at times, so a run that passes shows nothing.");
    return;
  }
  const Control unoptimised = with_flags({"-O0"});
  const Effect effect = inquiry.experiments->try_one(unoptimised, inquiry.result.blame);
  if (effect == Effect::kStays) {
    blame_fault_at_every_level(inquiry, checks);
    return;
  }
  if (effect != Effect::kCures) {
    inquiry.conclude("unknown", "Unoptimised, it fails in another way.");
    return;
  }
  if (std::ranges::count(checks, kFoundNothing, &CrossCheck::outcome) == 0) {
    inquiry.conclude("unknown", "It is right unoptimised, but no sanitizer could rule out undefined behaviour.");
  } else if (!depends_on_what_is_not_promised(inquiry)) {
    inquiry.conclude("host", "It is right unoptimised, and the sanitizers find nothing.");
    find_host_pass(inquiry);
  }
}

}  // namespace kassay
