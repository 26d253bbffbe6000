#include "harness/bisect/finished_search.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/support/text.h"

namespace kassay {
namespace {

using ChangeGroup = std::vector<const Change*>;

std::vector<ChangeGroup> group_changes(const FinishedSearch& search) {
  std::vector<ChangeGroup> groups;
  std::map<std::vector<std::string>, std::size_t> positions;
  for (const auto& change : search.found.changes) {
    std::vector<std::string> key = change.suspects;
    for (const auto& revision : {change.before, change.after}) {
      key.push_back(revision);
      const VariantResult& result = search.measurements.find(revision, change.variant)->result;
      // Every variant has other code.
      const bool is_code = result.verdict == Verdict::kCompiled;
      key.push_back(is_code ? "" : search.measurements.state_of(result, change.variant));
    }
    const auto [position, is_new] = positions.try_emplace(key, groups.size());
    if (is_new) {
      groups.emplace_back();
    }
    groups[position->second].push_back(&change);
  }
  return groups;
}

std::vector<Revision> look_up_all(const FinishedSearch& search, const std::vector<RevisionId>& ids) {
  std::vector<Revision> revisions;
  std::ranges::transform(ids, std::back_inserter(revisions), search.lookup);
  return revisions;
}

TransitionSide side_at(const FinishedSearch& search, const RevisionId& revision, const ChangeGroup& group) {
  TransitionSide side{.revision = search.lookup(revision), .compilers = search.tester.facts_about(revision).compilers};
  for (const Change* change : group) {
    side.results.push_back(search.measurements.find(revision, change->variant)->result);
  }
  side.verdict = side.results.front().verdict;
  side.signature = side.results.front().signature;
  return side;
}

void set_certainty(const FinishedSearch& search, const ChangeGroup& group, Transition& transition) {
  transition.confirmed = true;
  for (const Change* change : group) {
    for (const auto& revision : {change->before, change->after}) {
      const Measurement& measurement = *search.measurements.find(revision, change->variant);
      transition.confirmed &= measurement.confirmed;
      if (search.measurements.is_racy(change->variant) && measurement.result.verdict == Verdict::kPass) {
        // One variant that is sure to have changed here is enough to name the revision.
        transition.confidence =
            std::max(transition.confidence.value_or(0), search.measurements.confidence(revision, change->variant));
      }
    }
  }
}

std::vector<std::string> notes_on(const Transition& transition, bool outside_paths) {
  std::vector<std::string> notes;
  if (transition.kind == TransitionKind::kExposed) {
    notes.emplace_back("Not a regression: the older code was silently wrong, and the compiler now stops on it.");
  } else if (transition.kind == TransitionKind::kMasked) {
    notes.emplace_back("The compiler used to stop on this kernel, and now computes a wrong answer in silence.");
  } else if (transition.is_of_code_alone()) {
    notes.emplace_back("Neither side ran, so the results may be the same.");
  } else if (transition.before.verdict == Verdict::kCompiled) {
    notes.emplace_back("The old side compiled but never ran, so it may have been wrong.");
  } else if (transition.after.verdict == Verdict::kCompiled) {
    notes.emplace_back("The new side compiles but never ran, so its results are unchecked.");
  }
  if (!transition.confirmed) {
    notes.emplace_back("Not confirmed: the two sides could not both be measured again.");
  }
  if (outside_paths) {
    notes.emplace_back("The culprit touches none of the paths given with --path.");
  }
  return notes;
}

}  // namespace

std::vector<Transition> transitions_of(const FinishedSearch& search) {
  std::vector<Transition> transitions;
  for (const auto& group : group_changes(search)) {
    const Change& first = *group.front();
    Transition transition{.before = side_at(search, first.before, group),
                          .after = side_at(search, first.after, group),
                          .suspects = look_up_all(search, first.suspects),
                          .via = look_up_all(search, first.via)};
    transition.kind = classify_transition(transition.before.verdict, transition.after.verdict);
    for (const Change* change : group) {
      transition.variants.push_back(search.variants[change->variant].id);
    }
    set_certainty(search, group, transition);
    transition.notes = notes_on(transition, !search.request.paths.empty() && transition.has_culprit() &&
                                                !first.favoured && transition.after.revision.submodule.empty());
    transitions.push_back(std::move(transition));
  }
  return transitions;
}

std::vector<TimelineEntry> timeline_of(const FinishedSearch& search) {
  std::vector<TimelineEntry> timeline;
  for (const auto& revision : search.found.tried) {
    TimelineEntry entry{.revision = search.lookup(revision),
                        .build_log = search.tester.facts_about(revision).build_log};
    const auto& by_variant = search.measurements.by_revision().at(revision);
    for (const auto& [variant, measurement] : by_variant) {
      const auto& result = measurement.result;
      entry.verdicts[search.variants[variant].id] = measurement.unsteady
                                                        ? TimelineVerdict{Verdict::kInconclusive}
                                                        : TimelineVerdict{result.verdict, result.signature};
    }
    if (std::ranges::none_of(by_variant, [](const auto& measurement) { return measurement.second.testable; })) {
      entry.untestable = why_untestable(by_variant.begin()->second);
    }
    timeline.push_back(std::move(entry));
  }
  return timeline;
}

std::string why_untestable(const Measurement& measurement) {
  const auto& result = measurement.result;
  if (measurement.unsteady || result.verdict == Verdict::kError) {
    return first_line(result.detail);
  }
  return result.verdict == Verdict::kCompiled
             ? "it compiled but could not be run; --compile-only accepts that"
             : fmt::format("{}: {}", name_of(result.verdict), first_line(result.detail));
}

}  // namespace kassay
