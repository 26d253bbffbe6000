// Blames a wrong result or a crash of host code.
#include <fmt/format.h>

#include "harness/blame/inquiry.h"
#include "harness/repro/cross_checks.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

bool second_compiler(const std::vector<CrossCheck>& checks, const std::string& outcome) {
  return std::ranges::any_of(checks, [&](const CrossCheck& check) {
    return check.check.starts_with(kSecondCompiler) && check.outcome == outcome;
  });
}

// The sanitizers see none of these. True if one explains the fault, or may.
bool depends_on_what_is_not_promised(Inquiry& inquiry) {
  const std::string warnings =
      inquiry.experiments->trace({"-Wstrict-aliasing=2", "-Wuninitialized", "-Wreturn-type"}, true).log;
  const bool reads_unset = contains(warnings, "[-Wuninitialized]");
  const std::vector<Control> changes{with_flags({"-O0", "-ftrivial-auto-var-init=pattern"}),
                                     with_flags({"-ftrivial-auto-var-init=zero"}),
                                     with_flags({"-fno-strict-aliasing"}),
                                     with_flags({"-fno-lifetime-dse"}),
                                     with_flags({"-D__restrict=", "-D__restrict__="}),
                                     with_flags({"-fno-fast-math", "-ffp-contract=off"})};
  const auto effects = inquiry.experiments->try_each(changes);
  if (effects.front() == Effect::kStays || effects.front() == Effect::kOther) {
    inquiry.conclude("kernel", "Even unoptimised, its result depends on what uninitialised variables hold.");
    return true;
  }
  const auto cure = std::find(effects.begin() + 1, effects.end(), Effect::kCures);
  if (cure != effects.end()) {
    const std::string& flags = inquiry.result.blame.workaround = changes.at(cure - effects.begin()).description;
    if (reads_unset || contains(warnings, "[-Wstrict-aliasing]")) {
      inquiry.conclude("kernel",
                       fmt::format("It is right with {}, and the compiler warns of undefined behaviour.", flags));
    } else {
      inquiry.conclude("unknown",
                       fmt::format("It is right with {}, so it may count on what C++ does not promise.", flags));
    }
    return true;
  }
  if (reads_unset || contains(warnings, "[-Wreturn-type]")) {
    inquiry.conclude("unknown",
                     "It is right unoptimised, but the compiler warns of an unset value or a missing return.");
    return true;
  }
  return false;
}

// Why a kernel that is right unoptimised may still be at fault. Empty if nothing suggests it.
std::string doubt_about_kernel(Inquiry& inquiry, const std::vector<CrossCheck>& checks) {
  if (std::ranges::count(checks, kFoundNothing, &CrossCheck::outcome) == 0) {
    return "no sanitizer could rule out undefined behaviour";
  }
  if (second_compiler(checks, kFailsToo) && !inquiry.good_compiler_cures()) {
    return "a second compiler fails too, which points to undefined behaviour";
  }
  if (inquiry.source_has(inquiry.rules.front().promises) && !inquiry.good_compiler_cures()) {
    return "it has assembly, attributes or assumptions that a compiler takes on trust";
  }
  return "";
}

void blame_fault_at_every_level(Inquiry& inquiry, const std::vector<CrossCheck>& checks) {
  if (inquiry.good_compiler_cures()) {
    inquiry.conclude("host", "The sanitizers find nothing, and the good compiler gets the same source right.");
  } else if (second_compiler(checks, kPasses)) {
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
  if (depends_on_what_is_not_promised(inquiry)) {
    return;
  }
  if (const std::string doubt = doubt_about_kernel(inquiry, checks); !doubt.empty()) {
    inquiry.conclude("unknown", fmt::format("It is right unoptimised, but {}.", doubt));
  } else {
    inquiry.conclude("host", "It is right unoptimised, and the sanitizers find nothing.");
    find_host_pass(inquiry);
  }
}

}  // namespace kassay
