#include "harness/bisect/chronology.h"

#include <limits>

namespace kassay {
namespace {

// Ends every rank, so that what goes in its place sorts earlier.
constexpr std::size_t kTheRevisionItself = std::numeric_limits<std::size_t>::max();

}  // namespace

void Chronology::add_inside(const RevisionId& carrier, std::size_t step, const RevisionId& from, const RevisionId& to) {
  if (!ranks_.contains(to)) {
    Rank prefix = rank_of(carrier);
    prefix.back() = step;
    add(prefix, from, to);
  }
}

Chronology::Rank Chronology::rank_of(const RevisionId& revision) const {
  const auto found = ranks_.find(revision);
  return found == ranks_.end() ? Rank{0, kTheRevisionItself} : found->second;
}

void Chronology::add(const Rank& prefix, const RevisionId& from, const RevisionId& to) {
  auto revisions = history_.range({from}, to);
  revisions.insert(revisions.begin(), from);
  for (std::size_t i = 0; i < revisions.size(); ++i) {
    Rank& rank = ranks_[revisions[i]] = prefix;
    rank.insert(rank.end(), {i + 1, kTheRevisionItself});
  }
}

}  // namespace kassay
