#pragma once

#include <re2/re2.h>

#include <optional>
#include <string>

#include "harness/results/verdict.h"

namespace kassay {

// These read python/kassay_adapter/failures.json, which the Python adapters read too. docs/protocol.md describes it.

struct KnownFailure {
  Verdict verdict = Verdict::kError;
  std::string line;  // Without its file and line number.
};

// By the first rule that a line of the text meets. `arch` is the GPU that was compiled for, if one was.
std::optional<KnownFailure> known_compile_failure(const std::string& log, const std::string& arch);
// The same, by the rules that hold outside a compile too. None of those gives a finding.
std::optional<KnownFailure> known_trouble(const std::string& text);
// The first line that a rule takes for a failed assertion.
std::optional<std::string> assertion_in(const std::string& log);
// For a code of CUDA's driver or runtime that is not the kernel's fault.
std::optional<Verdict> verdict_for_cuda_error(int code);

// The first line that matches, without its location. Warnings and lines that only quote the source are passed over.
std::optional<std::string> diagnostic_matching(const std::string& log, const RE2& pattern);

}  // namespace kassay
