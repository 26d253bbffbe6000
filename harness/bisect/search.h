#pragma once

#include <vector>

#include "harness/bisect/change_locator.h"
#include "harness/bisect/measurements.h"
#include "harness/bisect/search_options.h"

namespace kassay {

struct SearchResult {
  RevisionId base;   // The old end, or its merge base with the new end.
  RevisionId start;  // That, or the revision that looking back reached.
  std::size_t chain_size = 0;
  std::vector<Change> changes;    // Oldest first.
  std::vector<RevisionId> tried;  // Oldest first.
};

// Finds where each variant's state changes between two revisions, which must share an ancestor. It reaches the world
// only through `graph` and the tester in `measurements`, which afterwards holds the answers.
SearchResult search_revisions(RevisionGraph& graph, Measurements& measurements, std::size_t variants,
                              const RevisionId& old_end, const RevisionId& new_end, const SearchOptions& options);

}  // namespace kassay
