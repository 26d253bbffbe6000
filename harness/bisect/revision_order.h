#pragma once

#include <unordered_map>
#include <vector>

#include "harness/bisect/revision_graph.h"

namespace kassay {

// Sorts revisions with parents before children, and those of a submodule just before the commit that moved it.
class RevisionOrder {
 public:
  using Rank = std::vector<std::size_t>;

  RevisionOrder(RevisionGraph& graph, const RevisionId& from, const RevisionId& to) : graph_(graph) {
    add({}, from, to);
  }

  void add_inside(const RevisionId& outer_commit, std::size_t step, const RevisionId& from, const RevisionId& to);
  // What is older than every range comes first.
  [[nodiscard]] Rank rank_of(const RevisionId& revision) const;

 private:
  void add(const Rank& prefix, const RevisionId& from, const RevisionId& to);

  RevisionGraph& graph_;
  std::unordered_map<RevisionId, Rank> ranks_;
};

}  // namespace kassay
