#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/bisect/finished_search.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::size_t kMostSharedFailures = 5;
constexpr std::size_t kMostMessageBytes = 600;

std::string share_of(std::size_t count, const FinishedSearch& search) {
  return fmt::format("{} of {}", count, counted(std::ssize(search.variants), "variant"));
}

const std::map<std::size_t, Measurement>& measurements_at(const FinishedSearch& search, const RevisionId& revision) {
  static const std::map<std::size_t, Measurement> kNone;
  const auto found = search.measurements.by_revision().find(revision);
  return found == search.measurements.by_revision().end() ? kNone : found->second;
}

void note_untold_end(const FinishedSearch& search, const RevisionId& end, BisectResults& results) {
  std::vector<const Measurement*> untold;
  for (const auto& [variant, measurement] : measurements_at(search, end)) {
    if (!measurement.testable) {
      untold.push_back(&measurement);
    }
  }
  if (!untold.empty()) {
    const std::string log = search.tester.facts_about(end).build_log;
    results.gaps.push_back(fmt::format("{} could not be told at the end {}: {}{}", share_of(untold.size(), search),
                                       short_name(search.lookup(end)), why_untestable(*untold.front()),
                                       log.empty() ? "" : " (build log: " + log + ")"));
  }
}

// Whether there were any.
bool note_old_findings(const FinishedSearch& search, const RevisionId& revision, std::string_view opening,
                       BisectResults& results) {
  std::map<Verdict, std::size_t> counts;
  for (const auto& [variant, measurement] : measurements_at(search, revision)) {
    if (measurement.testable && is_finding(measurement.result.verdict)) {
      ++counts[measurement.result.verdict];
    }
  }
  for (const auto& [verdict, count] : counts) {
    results.notes.push_back(fmt::format("For {}, {} {} at {}.", share_of(count, search), opening, name_of(verdict),
                                        short_name(search.lookup(revision))));
  }
  return !counts.empty();
}

void note_old_end(const FinishedSearch& search, BisectResults& results) {
  if (!note_old_findings(search, results.old_end.commit, "this is not a regression: already", results)) {
    return;
  }
  if (search.request.search.look_back) {
    note_old_findings(search, search.found.start, "looking back found no pass: still", results);
  } else if (search.request.releases.empty()) {
    results.notes.emplace_back("To search further back for the last pass, add --look-back.");
  } else {
    results.notes.emplace_back("To search further back for the last pass, add older releases to --releases.");
  }
}

// No transition shows these messages, and one may mean that the suite suits neither end.
void note_shared_failures(const FinishedSearch& search, BisectResults& results) {
  std::map<std::string, std::vector<const VariantResult*>> by_state;
  for (const auto& [variant, at_new] : measurements_at(search, results.new_end.commit)) {
    const Measurement* at_old = search.measurements.find(results.old_end.commit, variant);
    const std::string state = search.measurements.state_of(at_new.result, variant);
    const bool failed = is_finding(at_new.result.verdict) || at_new.result.verdict == Verdict::kUnsupported;
    if (failed && at_old != nullptr && search.measurements.state_of(at_old->result, variant) == state) {
      by_state[state].push_back(&at_new.result);
    }
  }
  std::size_t shown = 0;
  for (const auto& [state, failures] : by_state) {
    if (++shown > kMostSharedFailures) {
      break;
    }
    const VariantResult& first = *failures.front();
    const std::string message = first.detail.empty() ? first.signature : first.detail;
    results.notes.push_back(fmt::format("Both ends give {} for {}: {}", name_of(first.verdict),
                                        share_of(failures.size(), search), abridged(message, kMostMessageBytes)));
  }
}

// As when the suites do not use the package, or an editable install comes before PYTHONPATH.
void note_unused_package(const FinishedSearch& search, BisectResults& results) {
  const auto versions_at = [&](const Revision& end) {
    std::set<std::string> versions;
    for (const auto& compiler : search.tester.facts_about(end.commit).compilers) {
      versions.insert(dump_json({compiler.path, compiler.version, compiler.versions}));
    }
    return versions;
  };
  if (const auto versions = versions_at(results.old_end);
      !versions.empty() && versions == versions_at(results.new_end)) {
    results.notes.push_back(
        fmt::format("Both ends report the same compiler: check that the suites use {}.", results.recipe.package));
  }
}

void note_fork(const FinishedSearch& search, BisectResults& results) {
  const RevisionId& old_end = results.old_end.commit;
  const RevisionId& base = search.found.base;
  if (base == old_end) {
    return;
  }
  results.notes.push_back(fmt::format("{} is not an ancestor of {}, so the search starts at their merge base, {}.",
                                      short_name(results.old_end), short_name(results.new_end),
                                      short_name(search.lookup(base))));
  const auto differing = std::ranges::count_if(measurements_at(search, base), [&](const auto& item) {
    const auto& [variant, at_base] = item;
    const Measurement* at_old = search.measurements.find(old_end, variant);
    return at_old != nullptr && at_old->testable && at_base.testable &&
           search.measurements.state_of(at_old->result, variant) !=
               search.measurements.state_of(at_base.result, variant);
  });
  if (differing > 0) {
    results.notes.push_back(fmt::format("{} changed on the old end's own branch: search that with --old {} --new {}.",
                                        share_of(differing, search), short_name(search.lookup(base)),
                                        short_name(results.old_end)));
  }
}

}  // namespace

void add_search_notes(const FinishedSearch& search, BisectResults& results) {
  note_untold_end(search, search.found.base, results);
  note_untold_end(search, results.new_end.commit, results);
  note_fork(search, results);
  note_old_end(search, results);
  note_shared_failures(search, results);
  if (results.transitions.empty() && !results.recipe.package.empty()) {
    note_unused_package(search, results);
  }
  if (results.transitions.empty() && results.gaps.empty() && search.request.search.samples == 0 &&
      results.revisions > 2) {
    results.notes.emplace_back("The ends agree. To look for faults that came and went between them, add --samples N.");
  }
}

}  // namespace kassay
