#pragma once

#include "harness/bisect/search.h"
#include "harness/bisect/sweeping_tester.h"

namespace kassay {

// A search that has ended, with what it takes to put it into words.
struct FinishedSearch {
  const std::vector<Variant>& variants;
  const BisectRequest& request;
  const SearchResult& found;
  const Measurements& measurements;
  const SweepingTester& tester;
  RevisionLookup lookup;
};

// Changes that share their revisions and states become one transition.
std::vector<Transition> transitions_of(const FinishedSearch& search);
std::vector<TimelineEntry> timeline_of(const FinishedSearch& search);
std::string why_untestable(const Measurement& measurement);
// Adds the notes and gaps about the search as a whole.
void add_search_notes(const FinishedSearch& search, BisectResults& results);

}  // namespace kassay
