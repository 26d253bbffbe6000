#pragma once

#include <unordered_map>
#include <vector>

#include "harness/bisect/history.h"

namespace kassay {

// Sorts revisions with parents before children, and those of a submodule just before the commit that moved it.
class Chronology {
 public:
  using Rank = std::vector<std::size_t>;

  Chronology(History& history, const RevisionId& from, const RevisionId& to) : history_(history) { add({}, from, to); }

  void add_inside(const RevisionId& carrier, std::size_t step, const RevisionId& from, const RevisionId& to);
  // What is older than every range comes first.
  [[nodiscard]] Rank rank_of(const RevisionId& revision) const;

 private:
  void add(const Rank& prefix, const RevisionId& from, const RevisionId& to);

  History& history_;
  std::unordered_map<RevisionId, Rank> ranks_;
};

}  // namespace kassay
