#include "harness/bisect/revision_order.h"

#include <limits>

namespace kassay {
namespace {

// Ends every rank, so that what goes in its place sorts earlier.
constexpr std::size_t kTheRevisionItself = std::numeric_limits<std::size_t>::max();

}  // namespace

void RevisionOrder::add_inside(const RevisionId& outer_commit, std::size_t step, const RevisionId& from,
                               const RevisionId& to) {
  if (!ranks_.contains(to)) {
    Rank prefix = rank_of(outer_commit);
    prefix.back() = step;
    add(prefix, from, to);
  }
}

RevisionOrder::Rank RevisionOrder::rank_of(const RevisionId& revision) const {
  const auto found = ranks_.find(revision);
  return found == ranks_.end() ? Rank{0, kTheRevisionItself} : found->second;
}

void RevisionOrder::add(const Rank& prefix, const RevisionId& from, const RevisionId& to) {
  auto revisions = graph_.range({from}, to);
  revisions.insert(revisions.begin(), from);
  for (std::size_t i = 0; i < revisions.size(); ++i) {
    Rank& rank = ranks_[revisions[i]] = prefix;
    rank.insert(rank.end(), {i + 1, kTheRevisionItself});
  }
}

}  // namespace kassay
