#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/results/results.h"
#include "harness/suite/formula.h"

namespace kassay {

inline constexpr int kKnownIssuesVersion = 1;

// A finding that the team has accepted for now.
struct KnownIssue {
  Place place;
  std::string suite;
  std::optional<Formula> condition;  // Over the suite's axes. None: every variant.
  std::string signature;
  std::string link;
  std::string expiry;  // The last day on which it holds, as 2026-01-31. Empty: never.
  std::string series;  // Empty: all.
};

// Throws UsageError with `file:line:` and the cause.
std::vector<KnownIssue> load_known_issues(const fs::path& file);
std::vector<KnownIssue> parse_known_issues(const YamlNode& root);

// Sets `known` on the findings whose every signature an issue accepts, and gives notice of expired issues, other
// signatures and unexpected passes. A condition that cannot be evaluated accepts nothing, and becomes a gap.
void apply_known_issues(RunResults& run, const std::vector<KnownIssue>& issues, const std::string& today);

}  // namespace kassay
