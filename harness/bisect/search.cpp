#include "harness/bisect/search.h"

#include <algorithm>
#include <numeric>

namespace kassay {
namespace {

using VariantList = std::vector<std::size_t>;

// Steps back in strides that double, until every finding at `start` has given way to something that is fine.
RevisionId look_back(History& history, Evidence& evidence, RevisionId start, VariantList failing) {
  RevisionId revision = start;
  for (std::size_t stride = 1; !evidence.stopped(); stride *= 2) {
    std::erase_if(failing, [&](std::size_t variant) {
      return evidence.state(revision, variant) && !is_finding(evidence.find(revision, variant)->result.verdict);
    });
    if (failing.empty() || history.parents(revision).empty()) {
      break;
    }
    for (std::size_t i = 0; i < stride && !history.parents(revision).empty(); ++i) {
      revision = history.parents(revision).front();
    }
    evidence.measure(revision, failing, ProbePurpose::kEnd);
    if (!evidence.stopped()) {
      start = revision;
    }
  }
  return start;
}

void take_samples(Evidence& evidence, const Line& line, const VariantList& variants, std::size_t count) {
  count = std::min(count, line.size());
  for (std::size_t i = 1; i <= count; ++i) {
    const RevisionId& revision = line[i * (line.size() - 1) / (count + 1)];
    // As thoroughly as an end: nothing else would show a race that came and went.
    evidence.measure(revision, variants, ProbePurpose::kEnd);
  }
}

void follow_those_that_differ(Evidence& evidence, const VariantList& variants) {
  for (const auto variant : variants) {
    std::set<State> states;
    for (const auto& revision : evidence.revisions_tried(variant)) {
      states.insert(evidence.state(revision, variant));
    }
    states.erase(std::nullopt);
    if (states.size() > 1) {
      evidence.follow(variant);
    }
  }
}

bool confirm_sides(Evidence& evidence, const std::vector<Change>& changes) {
  std::map<RevisionId, std::set<std::size_t>> sides;
  for (const auto& change : changes) {
    sides[change.before].insert(change.variant);
    sides[change.after].insert(change.variant);
  }
  bool asked = false;
  for (const auto& [revision, variants] : sides) {
    asked = evidence.confirm(revision, variants) || asked;
  }
  return asked;
}

}  // namespace

SearchResult search_history(History& history, Evidence& evidence, std::size_t variants, const RevisionId& old_end,
                            const RevisionId& new_end, const SearchOptions& options) {
  const RevisionId base = history.merge_base(old_end, new_end).value();
  SearchResult result{base, base};
  VariantList all(variants);
  std::iota(all.begin(), all.end(), 0);
  for (const auto& end : {old_end, new_end, base}) {
    evidence.measure(end, all, ProbePurpose::kEnd);
  }
  VariantList told;
  std::ranges::copy_if(all, std::back_inserter(told), [&](std::size_t variant) {
    return evidence.state(base, variant) && evidence.state(new_end, variant);
  });
  if (options.look_back) {
    result.start = look_back(history, evidence, base, told);
  }
  Lines lines(history);
  const Line& line = lines.between(result.start, new_end);
  Chronology chronology(history, result.start, new_end);
  result.line_size = line.size();
  take_samples(evidence, line, told, options.samples);
  follow_those_that_differ(evidence, told);

  // A confirmation can overturn a step, and a race can come to light late. Tracing again costs only what is new.
  for (bool settled = false; !settled;) {
    const int upsets = evidence.upsets();
    result.changes.clear();
    for (const auto variant : told) {
      std::ranges::move(Tracer(history, lines, chronology, evidence, variant, options.most_untestable).trace(line),
                        std::back_inserter(result.changes));
    }
    settled = evidence.upsets() == upsets && !confirm_sides(evidence, result.changes) && evidence.upsets() == upsets;
  }

  for (const auto& [revision, readings] : evidence.readings()) {
    result.tried.push_back(revision);
  }
  std::ranges::stable_sort(result.tried, {}, [&](const RevisionId& revision) { return chronology.rank_of(revision); });
  std::ranges::stable_sort(result.changes, {}, [&](const Change& change) { return chronology.rank_of(change.after); });
  return result;
}

}  // namespace kassay
