// Blames a failed compile from what the compiler printed.
#include <re2/re2.h>

#include <ranges>

#include "harness/blame/inquiry.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

// The rules of the lowest layer come first, since the layers above it only pass its failure on.
bool apply_failure_rules(Inquiry& inquiry) {
  const std::string& log = inquiry.traced.log;
  for (const auto& rules : std::views::reverse(inquiry.rules)) {
    for (const auto& rule : rules.failures) {
      const RE2 pattern(rule.pattern, RE2::Latin1);
      const bool names_pass = pattern.NumberOfCapturingGroups() > 0;
      if (names_pass ? RE2::PartialMatch(log, pattern, &inquiry.result.blame.pass) : RE2::PartialMatch(log, pattern)) {
        inquiry.conclude(rule.layer, rule.layer == "kernel" ? "A static assertion in the kernel's own code fails."
                                                            : "The compiler's own output shows that it failed inside.");
        inquiry.needs_control = rule.may_be_refusal;
        return true;
      }
    }
  }
  return false;
}

std::string asserting_function(const std::string& log) {
  static const RE2 kOfC(R"((?m)^\S+: \S+:\d+: [^(\n]*?([\w:~]+)\(.*: Assertion )", RE2::Latin1);
  static const RE2 kOfGcc(R"(internal compiler error: in (\w+), at)", RE2::Latin1);
  static const RE2 kOfTraceback(R"((?s).*\n  File "[^"\n]*", line \d+, in (?:[^\n(]* )?([\w:]+))", RE2::Latin1);
  std::string function;
  for (const RE2* pattern : {&kOfC, &kOfGcc, &kOfTraceback}) {
    if (RE2::PartialMatch(log, *pattern, &function)) {
      break;
    }
  }
  return function;
}

void attach_compilers_input(Inquiry& inquiry) {
  static const RE2 kReproducer(R"((?ms)^((?:#\w+ = [^\n]*\n)*module .*?^\{-#.*?^#-\}\n))", RE2::Latin1);
  auto& attachments = inquiry.result.blame.attachments;
  if (std::string reproducer; RE2::PartialMatch(inquiry.traced.log, kReproducer, &reproducer)) {
    attachments["reproducer.mlir"] = reproducer;
    return;
  }
  for (const char* name : {"kernel.ptx", "kernel.tir"}) {
    if (const auto texts = inquiry.traced.each(name); !texts.empty()) {
      attachments[name] = texts.back();
    }
  }
}

}  // namespace

void blame_compile_failure(Inquiry& inquiry) {
  Blame& blame = inquiry.result.blame;
  const std::string top = inquiry.rules.front().layer;
  if (!apply_failure_rules(inquiry)) {
    inquiry.conclude("unknown", "The compiler stops on the kernel, and nothing shows that it is wrong to.");
    if (try_newer_releases(inquiry, top) == Effect::kCures) {
      inquiry.conclude(top, "A newer release compiles the same kernel.");
    }
    return;
  }
  if (blame.is_of_compiler()) {
    blame.function = asserting_function(inquiry.traced.log);
    attach_compilers_input(inquiry);
    if (blame.layer != top) {
      carry_down(inquiry, std::nullopt);
    }
    try_newer_releases(inquiry, blame.layer);
  }
}

}  // namespace kassay
