#pragma once

#include <string>
#include <utility>
#include <vector>

#include "harness/results/bisect_results.h"

namespace kassay {

// The words that a bisection's reports share. All of it is plain text, for the caller to escape.

struct TimelineRow {
  std::string revision;
  std::string date;
  std::string verdicts;
  std::string mark;  // The kinds of transition that it is the culprit of.
  std::string subject;
};

// "2 transitions from 1a2b3c4d5e to 6f7a8b9c0d (78 revisions, 9 builds)".
std::string bisect_headline(const BisectResults& results);
std::vector<TimelineRow> timeline_rows(const BisectResults& results);
// "exposed: wrong to compile-assert at 1a2b3c4d5e".
std::string transition_headline(const Transition& transition);
// Labels with their values. Only the first suspects are listed.
std::vector<std::pair<std::string, std::string>> transition_facts(const BisectResults& results,
                                                                  const Transition& transition);
// The first lines of the diff, and how many more there are.
std::string diff_excerpt(const Transition& transition, std::size_t most_lines);

}  // namespace kassay
