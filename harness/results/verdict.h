#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace kassay {

enum class Verdict {
  kPass,
  kUnsupported,
  kWrong,
  kFlaky,
  kCrash,
  kTimeout,
  kCompileAssert,
  kCompileError,
  kCompiled,
  kInconclusive,
  kError,
};

enum class Standing { kFine, kFinding, kUntold };

struct VerdictInfo {
  Verdict verdict;
  std::string_view name;
  Standing standing;
};

// Summaries and exit statuses all derive from this table.
inline constexpr std::array<VerdictInfo, 11> kVerdicts{{
    {Verdict::kPass, "pass", Standing::kFine},
    {Verdict::kUnsupported, "unsupported", Standing::kFine},
    {Verdict::kWrong, "wrong", Standing::kFinding},
    {Verdict::kFlaky, "flaky", Standing::kFinding},
    {Verdict::kCrash, "crash", Standing::kFinding},
    {Verdict::kTimeout, "timeout", Standing::kFinding},
    {Verdict::kCompileAssert, "compile-assert", Standing::kFinding},
    {Verdict::kCompileError, "compile-error", Standing::kFinding},
    {Verdict::kCompiled, "compiled", Standing::kUntold},
    {Verdict::kInconclusive, "inconclusive", Standing::kUntold},
    {Verdict::kError, "error", Standing::kUntold},
}};

constexpr std::string_view name_of(Verdict verdict) { return kVerdicts.at(static_cast<std::size_t>(verdict)).name; }

constexpr Standing standing_of(Verdict verdict, bool compile_only) {
  return verdict == Verdict::kCompiled && compile_only ? Standing::kFine
                                                       : kVerdicts.at(static_cast<std::size_t>(verdict)).standing;
}

constexpr bool is_finding(Verdict verdict) { return standing_of(verdict, false) == Standing::kFinding; }

constexpr bool is_compile_failure(Verdict verdict) {
  return verdict == Verdict::kCompileAssert || verdict == Verdict::kCompileError;
}

constexpr bool is_miscomputation(Verdict verdict) { return verdict == Verdict::kWrong || verdict == Verdict::kFlaky; }

constexpr std::optional<Verdict> parse_verdict(std::string_view name) {
  for (const auto& info : kVerdicts) {
    if (info.name == name) {
      return info.verdict;
    }
  }
  return std::nullopt;
}

inline constexpr int kExitFine = 0;
inline constexpr int kExitFinding = 1;
inline constexpr int kExitUsage = 2;
inline constexpr int kExitUntold = 3;
inline constexpr int kExitInterrupted = 130;

}  // namespace kassay
