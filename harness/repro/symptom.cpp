#include "harness/repro/symptom.h"

#include <re2/re2.h>

#include "harness/repro/variant_tester.h"
#include "harness/support/text.h"
#include "harness/sweep/decide.h"

namespace kassay {
namespace {

// A signature has lost its paths and numbers, so only a stretch between those can be found in the output again.
// Empty where the compiler or the kernel died with no word.
std::string message_of(const VariantResult& finding) {
  static const RE2 kWordless(R"(\bSIG[A-Z]+\b|exit status)");
  // Each compiler, and each way of calling one, puts its own label before the same words.
  static const RE2 kLabel(R"(^(?:\w*(?:Error|Exception|Failure)|static assertion failed): (.{8,}))");
  static const RE2 kGap(R"(\b(?:N|n|PATH|SYMBOL)\b|\[\.\.\.\])");
  if (RE2::PartialMatch(finding.signature, kWordless)) {
    return "";
  }
  auto words = finding.signature;
  RE2::Replace(&words, kLabel, "\\1");
  RE2::GlobalReplace(&words, kGap, "\n");
  const auto said = finding.detail + finding.log;
  std::string longest;
  for (const auto& stretch : split(words, '\n')) {
    for (std::size_t begin = 0; begin + longest.size() < stretch.size(); ++begin) {
      auto length = longest.size() + 1;
      while (begin + length <= stretch.size() && (said.empty() || contains(said, stretch.substr(begin, length)))) {
        longest = stretch.substr(begin, length++);
      }
    }
  }
  return std::string(trimmed(longest));
}

Symptom::Kind kind_of_miscomputation(const VariantResult& finding) {
  if (contains(finding.signature, "guard band")) {
    return Symptom::Kind::kGuardBand;
  }
  if (contains(finding.signature, "input overwritten")) {
    return Symptom::Kind::kInputOverwritten;
  }
  return Symptom::Kind::kValues;
}

std::optional<Symptom> stray_read_of(const VariantResult& finding) {
  const bool after = finding.signature.ends_with(kReadPastEnd);
  if (!after && !finding.signature.ends_with(kReadBeforeStart)) {
    return std::nullopt;
  }
  const bool needs_alignment =
      std::ranges::any_of(finding.notes, [](const std::string& note) { return note.starts_with(kNeedsAlignment); });
  return Symptom{
      .kind = Symptom::Kind::kCrash,
      .arg = finding.signature.substr(0, finding.signature.find(':')),
      .message = "illegal memory access",
      .fencing = {after ? Fence::kAfter : Fence::kBefore, needs_alignment ? kBufferAlignment : kFencedAlignment}};
}

std::optional<std::uint32_t> shared_poison_of(const VariantResult& finding) {
  if (!contains(finding.detail, kUnwrittenSharedMemory)) {
    return std::nullopt;
  }
  return shared_poison(parse_input_kind(finding.input_kind));
}

}  // namespace

Symptom symptom_of(const VariantResult& finding, double timeout) {
  using Kind = Symptom::Kind;
  if (finding.verdict == Verdict::kTimeout) {
    return {.kind = fails_to_compile(finding) ? Kind::kCompileHang : Kind::kHang, .seconds = timeout};
  }
  if (const auto stray_read = stray_read_of(finding)) {
    return *stray_read;
  }
  if (!is_miscomputation(finding.verdict)) {
    return {.kind = fails_to_compile(finding) ? Kind::kCompileFailure : Kind::kCrash,
            .message = message_of(finding),
            .needs_late_inputs = contains(finding.detail, kArrivedLate)};
  }
  return {.kind = kind_of_miscomputation(finding),
          .arg = finding.output.empty() ? finding.signature.substr(0, finding.signature.find(':')) : finding.output,
          .needs_contention = finding.needs_contention,
          .needs_late_inputs = finding.signature.ends_with(kWrongStream),
          .shared_poison = shared_poison_of(finding)};
}

}  // namespace kassay
