#include "harness/bisect/revision_chain.h"

namespace kassay {

RevisionChain::RevisionChain(RevisionGraph& graph, const std::optional<RevisionId>& from, const RevisionId& to)
    : revisions_(path_between(graph, from, to)) {
  for (std::size_t i = 0; i < revisions_.size(); ++i) {
    positions_[revisions_[i]] = i;
    favoured_.push_back(i > 0 && graph.is_favoured(revisions_[i - 1], revisions_[i]));
  }
}

std::optional<std::size_t> RevisionChain::position_of(const RevisionId& revision) const {
  const auto found = positions_.find(revision);
  return found == positions_.end() ? std::nullopt : std::optional(found->second);
}

// Favoured revisions come first, then the parent of the one that is left. If that clears it, the rest are halved.
std::size_t RevisionChain::middle_of(std::size_t low, std::size_t high) const {
  std::vector<std::size_t> favoured;
  for (auto position = low + 1; position < high; ++position) {
    if (favoured_[position]) {
      favoured.push_back(position);
    }
  }
  if (!favoured.empty()) {
    return favoured[favoured.size() / 2];
  }
  return favoured_[high] ? high - 1 : low + (high - low) / 2;
}

// Untestable revisions come in runs. The edges of a run are found first, which is all it takes unless the boundary is
// inside; only then are the revisions within it tried.
std::optional<std::size_t> RevisionChain::next_between(std::size_t low, std::size_t high,
                                                       const std::vector<std::size_t>& untestable) const {
  std::vector<std::size_t> tried{low};
  tried.insert(tried.end(), untestable.begin(), untestable.end());
  tried.push_back(high);
  std::optional<std::size_t> best;
  std::pair<bool, std::size_t> best_worth;
  for (std::size_t i = 0; i + 1 < tried.size(); ++i) {
    const std::pair worth{i == 0 || i + 2 == tried.size(), tried[i + 1] - tried[i] - 1};
    if (worth.second > 0 && worth > best_worth) {
      best = i;
      best_worth = worth;
    }
  }
  return best ? std::optional(middle_of(tried[*best], tried[*best + 1])) : std::nullopt;
}

const RevisionChain& RevisionChains::between(const std::optional<RevisionId>& from, const RevisionId& to) {
  return chains_.try_emplace({from, to}, graph_, from, to).first->second;
}

}  // namespace kassay
