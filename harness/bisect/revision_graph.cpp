#include "harness/bisect/revision_graph.h"

#include <algorithm>
#include <unordered_set>

namespace kassay {

std::vector<RevisionId> path_between(RevisionGraph& graph, const std::optional<RevisionId>& from,
                                     const RevisionId& to) {
  std::unordered_set<RevisionId> descendants;
  const auto reaches_start = [&](const RevisionId& revision) { return !from || descendants.contains(revision); };
  if (from) {
    descendants.insert(*from);
    for (const auto& revision : graph.range({*from}, to)) {
      if (std::ranges::any_of(graph.parents(revision), reaches_start)) {
        descendants.insert(revision);
      }
    }
  }
  std::vector<RevisionId> path{to};
  while (path.back() != from) {
    const auto parents = graph.parents(path.back());
    const auto next = std::ranges::find_if(parents, reaches_start);
    if (next == parents.end()) {
      break;
    }
    path.push_back(*next);
  }
  std::ranges::reverse(path);
  return path;
}

std::vector<RevisionId>::const_iterator ReleaseList::find(const RevisionId& revision) const {
  return std::ranges::find(revisions_, revision);
}

std::vector<RevisionId> ReleaseList::parents(const RevisionId& revision) {
  const auto position = find(revision);
  return {position == revisions_.begin() ? position : position - 1, position};
}

std::optional<RevisionId> ReleaseList::merge_base(const RevisionId& one, const RevisionId& other) {
  return *std::min(find(one), find(other));
}

std::vector<RevisionId> ReleaseList::range(const std::vector<RevisionId>& hidden, const RevisionId& tip) {
  auto first = revisions_.cbegin();
  for (const auto& revision : hidden) {
    first = std::max(first, find(revision) + 1);
  }
  return {first, std::max(first, find(tip) + 1)};
}

}  // namespace kassay
