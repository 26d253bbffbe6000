#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "harness/results/results.h"

namespace kassay {

// In the order in which a reader wants them.
enum class Topic { kNew, kChanged, kLost, kFixed, kUnsteady, kLooser, kCreeping, kFinding, kUntold, kKnown };

inline constexpr std::array<std::string_view, 10> kTopicTitles{"New",
                                                               "Changed",
                                                               "Coverage lost",
                                                               "Fixed",
                                                               "Flaky over recent runs",
                                                               "Fell to a looser precision",
                                                               "Error nearing its bound",
                                                               "Findings",
                                                               "Could not tell",
                                                               "Known issues"};

constexpr std::string_view title_of(Topic topic) { return kTopicTitles.at(static_cast<std::size_t>(topic)); }

// One thing to tell the reader, about some variants of one suite, or those of several that show one fault.
struct DigestItem {
  Topic topic = Topic::kFinding;
  const RunResults* run = nullptr;
  std::string suite;
  std::string headline;
  std::string signature;
  std::vector<std::string> other_signatures;   // Of the same fault.
  std::string readable;                        // What to show for them, if that is not `signature`.
  std::string detail;                          // Of the example.
  std::vector<std::string> facts;              // "since 2026-01-31", "was pass"
  std::vector<const VariantResult*> variants;  // The first is the example. Missing ones are in `missing` instead.
  std::vector<std::string> missing;
  std::string where;  // The line that would put its derived variants out of contract.
  std::string rerun;
  const Investigation* investigation = nullptr;

  [[nodiscard]] std::int64_t size() const { return std::ssize(variants) + std::ssize(missing); }
};

// What the reports say about one run, or about the runs of one night. Points into them.
struct Digest {
  std::span<const RunResults> runs;
  int status = kExitFine;
  std::string headline;  // "2 new findings, coverage lost"
  std::vector<std::string> gaps;
  std::vector<std::string> notices;
  std::vector<DigestItem> items;  // By topic.
};

Digest make_digest(std::span<const RunResults> runs);
// The items of the topics that only a comparison gives: lost, fixed, flaky, looser and creeping.
std::vector<DigestItem> trend_items(const RunResults& run);
// Its own, and that nothing ran if every variant is unsupported.
std::vector<std::string> gaps_of(const RunResults& run);
// "trunk at 1a2b3c4d5e: 96 variants in 3.2 s on cpu with g++ 12.2.0, seed 0, started 2026-01-31T02:00:00Z"
std::string describe_run(const RunResults& run);
// "gemm", or "trunk/gemm" in a series.
std::string qualified_suite(const RunResults& run, const std::string& suite);

}  // namespace kassay
