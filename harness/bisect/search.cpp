#include "harness/bisect/search.h"

#include <algorithm>
#include <numeric>

namespace kassay {
namespace {

using VariantList = std::vector<std::size_t>;

// Steps back in strides that double, until every finding at `start` has given way to something that is fine.
RevisionId look_back(RevisionGraph& graph, Measurements& measurements, RevisionId start, VariantList failing) {
  RevisionId revision = start;
  for (std::size_t stride = 1; !measurements.stopped(); stride *= 2) {
    std::erase_if(failing, [&](std::size_t variant) {
      return measurements.state(revision, variant) && !is_finding(measurements.find(revision, variant)->result.verdict);
    });
    if (failing.empty() || graph.parents(revision).empty()) {
      break;
    }
    for (std::size_t i = 0; i < stride && !graph.parents(revision).empty(); ++i) {
      revision = graph.parents(revision).front();
    }
    measurements.measure(revision, failing, QueryPurpose::kEnd);
    if (!measurements.stopped()) {
      start = revision;
    }
  }
  return start;
}

void take_samples(Measurements& measurements, const RevisionChain& chain, const VariantList& variants,
                  std::size_t count) {
  count = std::min(count, chain.size());
  for (std::size_t i = 1; i <= count; ++i) {
    const RevisionId& revision = chain[i * (chain.size() - 1) / (count + 1)];
    // As thoroughly as an end: nothing else would show a race that came and went.
    measurements.measure(revision, variants, QueryPurpose::kEnd);
  }
}

void follow_those_that_differ(Measurements& measurements, const VariantList& variants) {
  for (const auto variant : variants) {
    std::set<VariantState> states;
    for (const auto& revision : measurements.revisions_tried(variant)) {
      states.insert(measurements.state(revision, variant));
    }
    states.erase(std::nullopt);
    if (states.size() > 1) {
      measurements.follow(variant);
    }
  }
}

bool confirm_sides(Measurements& measurements, const std::vector<Change>& changes) {
  std::map<RevisionId, std::set<std::size_t>> sides;
  for (const auto& change : changes) {
    sides[change.before].insert(change.variant);
    sides[change.after].insert(change.variant);
  }
  bool asked = false;
  for (const auto& [revision, variants] : sides) {
    asked = measurements.confirm(revision, variants) || asked;
  }
  return asked;
}

}  // namespace

SearchResult search_revisions(RevisionGraph& graph, Measurements& measurements, std::size_t variants,
                              const RevisionId& old_end, const RevisionId& new_end, const SearchOptions& options) {
  const RevisionId base = graph.merge_base(old_end, new_end).value();
  SearchResult result{base, base};
  VariantList all(variants);
  std::iota(all.begin(), all.end(), 0);
  for (const auto& end : {old_end, new_end, base}) {
    measurements.measure(end, all, QueryPurpose::kEnd);
  }
  VariantList told;
  std::ranges::copy_if(all, std::back_inserter(told), [&](std::size_t variant) {
    return measurements.state(base, variant) && measurements.state(new_end, variant);
  });
  if (options.look_back) {
    result.start = look_back(graph, measurements, base, told);
  }
  RevisionChains chains(graph);
  const RevisionChain& chain = chains.between(result.start, new_end);
  RevisionOrder order(graph, result.start, new_end);
  result.chain_size = chain.size();
  take_samples(measurements, chain, told, options.samples);
  follow_those_that_differ(measurements, told);

  // A confirmation can overturn a step, and a race can come to light late. Locating them again costs only what is new.
  for (bool settled = false; !settled;) {
    const int reversals = measurements.reversals();
    result.changes.clear();
    for (const auto variant : told) {
      std::ranges::move(
          ChangeLocator(graph, chains, order, measurements, variant, options.most_untestable).locate(chain),
          std::back_inserter(result.changes));
    }
    settled = measurements.reversals() == reversals && !confirm_sides(measurements, result.changes) &&
              measurements.reversals() == reversals;
  }

  for (const auto& [revision, by_variant] : measurements.by_revision()) {
    result.tried.push_back(revision);
  }
  std::ranges::stable_sort(result.tried, {}, [&](const RevisionId& revision) { return order.rank_of(revision); });
  std::ranges::stable_sort(result.changes, {}, [&](const Change& change) { return order.rank_of(change.after); });
  return result;
}

}  // namespace kassay
