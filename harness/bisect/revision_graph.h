#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace kassay {

// Means nothing to the search, which only hands it back.
using RevisionId = std::string;

// The graph of revisions that a search moves in.
class RevisionGraph {
 public:
  virtual ~RevisionGraph() = default;

  virtual std::vector<RevisionId> parents(const RevisionId& revision) = 0;
  virtual std::optional<RevisionId> merge_base(const RevisionId& one, const RevisionId& other) = 0;
  // What `tip` reaches and none of `hidden` does, parents before children.
  virtual std::vector<RevisionId> range(const std::vector<RevisionId>& hidden, const RevisionId& tip) = 0;

  // Whether the user expects the culprit among steps like this one.
  virtual bool is_favoured(const RevisionId& /*parent*/, const RevisionId& /*child*/) { return false; }
  // If a step only moves submodules: the same step as ranges in their own graphs, to be taken one after another.
  virtual std::vector<std::pair<RevisionId, RevisionId>> inside(const RevisionId& /*parent*/,
                                                                const RevisionId& /*child*/) {
    return {};
  }
};

// A path from `from` to its descendant `to`, by first parents wherever they lead there. With no `from` it starts at a
// root.
std::vector<RevisionId> path_between(RevisionGraph& graph, const std::optional<RevisionId>& from, const RevisionId& to);

// Revisions that follow one another, as releases do.
class ReleaseList : public RevisionGraph {
 public:
  explicit ReleaseList(std::vector<RevisionId> revisions) : revisions_(std::move(revisions)) {}

  std::vector<RevisionId> parents(const RevisionId& revision) override;
  std::optional<RevisionId> merge_base(const RevisionId& one, const RevisionId& other) override;
  std::vector<RevisionId> range(const std::vector<RevisionId>& hidden, const RevisionId& tip) override;

 private:
  [[nodiscard]] std::vector<RevisionId>::const_iterator find(const RevisionId& revision) const;

  std::vector<RevisionId> revisions_;
};

}  // namespace kassay
