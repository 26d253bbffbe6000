#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "harness/bisect/revision_graph.h"

namespace kassay {

// A path through the revision graph, on which a search can halve.
class RevisionChain {
 public:
  RevisionChain(RevisionGraph& graph, const std::optional<RevisionId>& from, const RevisionId& to);

  [[nodiscard]] std::size_t size() const { return revisions_.size(); }
  const RevisionId& operator[](std::size_t position) const { return revisions_[position]; }
  [[nodiscard]] std::optional<std::size_t> position_of(const RevisionId& revision) const;
  [[nodiscard]] bool is_favoured(std::size_t position) const { return favoured_[position]; }

  // The position between `low` and `high` that tells most, or nothing if all are `untestable` (which is sorted).
  [[nodiscard]] std::optional<std::size_t> next_between(std::size_t low, std::size_t high,
                                                        const std::vector<std::size_t>& untestable) const;

 private:
  [[nodiscard]] std::size_t middle_of(std::size_t low, std::size_t high) const;

  std::vector<RevisionId> revisions_;
  std::unordered_map<RevisionId, std::size_t> positions_;
  std::vector<bool> favoured_;
};

// Walks each chain once, however many variants follow it.
class RevisionChains {
 public:
  explicit RevisionChains(RevisionGraph& graph) : graph_(graph) {}

  const RevisionChain& between(const std::optional<RevisionId>& from, const RevisionId& to);

 private:
  RevisionGraph& graph_;
  std::map<std::pair<std::optional<RevisionId>, RevisionId>, RevisionChain> chains_;
};

}  // namespace kassay
