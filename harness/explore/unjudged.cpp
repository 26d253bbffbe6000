#include "harness/explore/unjudged.h"

#include <re2/re2.h>

namespace kassay {
namespace {

// The kernel's own check of its arguments, or a rule of its language. A compiler's inner assertion is neither.
bool is_declined(const Invocation& invocation, const VariantResult& result) {
  static const RE2 kRaised(
      R"(^(AssertionError|ValueError|NotImplementedError)\b|(?i:^RuntimeError: .*(must|should|expected) .*(contiguous|aligned|divisible|multiple of)))");
  static const RE2 kStaticAssertion("^static assertion failed");
  static const RE2 kRuleOfLanguage("CompileTimeAssertionFailure|(?i:power of (2|two))|Input shapes should have");
  if (result.verdict == Verdict::kCrash) {
    return result.launches <= 1 && RE2::PartialMatch(result.signature, kRaised);
  }
  if (!is_compile_failure(result.verdict)) {
    return false;
  }
  return invocation.suite->kernel.is_native() ? RE2::PartialMatch(result.signature, kStaticAssertion)
                                              : RE2::PartialMatch(result.detail, kRuleOfLanguage);
}

// Whether an `error` may come of the variant, and not of the machine.
bool may_explain_error(const Invocation& invocation, const VariantResult& result) {
  const bool is_extreme = std::ranges::any_of(invocation.args, [](const Arg& arg) {
    return arg.is_tensor() && (element_count(arg.shape) == 0 || arg.span_bytes() >= std::int64_t{1} << 31);
  });
  return is_extreme || result.launches == 0;
}

}  // namespace

void excuse_if_unjudged(const Invocation& invocation, VariantResult& result) {
  std::string reason;
  if (is_declined(invocation, result)) {
    reason = "the kernel declines this derived variant: ";
  } else if (result.verdict == Verdict::kInconclusive ||
             (result.verdict == Verdict::kError && may_explain_error(invocation, result))) {
    reason = "this derived variant cannot be judged: ";
  } else {
    return;
  }
  result.verdict = Verdict::kUnsupported;
  result.detail = reason + result.detail;
  result.signature.clear();
  result.outputs.clear();
  result.smallest_error.reset();
  result.error_ratio.reset();
}

}  // namespace kassay
