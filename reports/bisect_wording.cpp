#include "reports/bisect_wording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/results/condition.h"
#include "harness/results/faults.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::size_t kMostListedSuspects = 100;
constexpr std::size_t kMostDiffLineBytes = 240;

std::string revision_in_full(const Revision& revision) {
  const std::string name = revision.submodule.empty() ? revision.commit : revision.submodule + "@" + revision.commit;
  return std::string(trimmed(fmt::format("{} {} {}", name, revision.date, revision.subject)));
}

// Counts only the variants that changed, if any did, since the others were not measured between the ends.
std::string verdicts_at(const TimelineEntry& entry, const std::set<std::string>& changed) {
  std::map<Verdict, int> counts;
  const bool has_changed = std::ranges::any_of(changed, [&](const auto& id) { return entry.verdicts.contains(id); });
  for (const auto& [variant, state] : entry.verdicts) {
    if (!has_changed || changed.contains(variant)) {
      ++counts[state.verdict];
    }
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [verdict, count] : counts) {
    parts.push_back(counts.size() == 1 ? std::string(name_of(verdict)) : fmt::format("{} {}", count, name_of(verdict)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string marks_at(const Revision& revision, const std::vector<Transition>& transitions) {
  std::set<std::string_view> marks;
  for (const auto& transition : transitions) {
    if (transition.has_culprit() && transition.after.revision == revision) {
      marks.insert(name_of(transition.kind));
    } else if (std::ranges::find(transition.suspects, revision) != transition.suspects.end()) {
      marks.insert("suspect");
    }
  }
  return fmt::format("{}", fmt::join(marks, ", "));
}

std::string signatures_on(const TransitionSide& side) {
  return side.results.empty() ? side.signature : all_signatures(side.results.front());
}

std::string variants_of(const BisectResults& results, const Transition& transition) {
  const std::set<std::string> members(transition.variants.begin(), transition.variants.end());
  std::vector<const Json*> inside;
  std::vector<const Json*> outside;
  for (const auto& [id, params] : results.params) {
    if (members.contains(id)) {
      inside.push_back(&params);
    } else {
      outside.push_back(&params);
    }
  }
  const auto condition = results.suites.size() == 1 ? infer_condition(inside, outside) : std::nullopt;
  std::string share = fmt::format("{} of {}", members.size(), results.params.size());
  if (outside.empty() || members.empty()) {
    return share;
  }
  return condition ? fmt::format("{}, when {}", share, *condition)
                   : fmt::format("{}, such as {}", share, transition.variants.front());
}

}  // namespace

std::string bisect_headline(const BisectResults& results) {
  const auto count = std::ssize(results.transitions);
  std::string found = counted(count, "transition");
  if (count == 0) {
    found = results.gaps.empty() ? "No transition" : "Could not tell what changed";
  }
  const std::string package = results.recipe.package.empty() ? "" : results.recipe.package + " ";
  return fmt::format("{} from {}{} to {} ({}, {})", found, package, short_name(results.old_end),
                     short_name(results.new_end), counted(results.revisions, "revision"),
                     counted(results.builds, "build"));
}

std::vector<TimelineRow> timeline_rows(const BisectResults& results) {
  std::set<std::string> changed;
  for (const auto& transition : results.transitions) {
    changed.insert(transition.variants.begin(), transition.variants.end());
  }
  std::vector<TimelineRow> rows;
  rows.reserve(results.timeline.size());
  for (const auto& entry : results.timeline) {
    TimelineRow row{short_name(entry.revision), entry.revision.date, verdicts_at(entry, changed),
                    marks_at(entry.revision, results.transitions), entry.revision.subject};
    if (!entry.untestable.empty()) {
      row.verdicts = "untestable";
      row.subject = trimmed(fmt::format("{} [{}]", entry.revision.subject, entry.untestable));
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

std::string transition_headline(const Transition& transition) {
  const std::string place = transition.has_culprit() ? "at " + short_name(transition.after.revision)
                                                     : "among " + counted(std::ssize(transition.suspects), "suspect");
  if (transition.is_of_code_alone()) {
    return "changed: the generated code " + place;
  }
  return fmt::format("{}: {} to {} {}", name_of(transition.kind), name_of(transition.before.verdict),
                     name_of(transition.after.verdict), place);
}

std::vector<std::pair<std::string, std::string>> transition_facts(const BisectResults& results,
                                                                  const Transition& transition) {
  std::vector<std::pair<std::string, std::string>> facts;
  const auto add = [&](const char* label, const std::string& value) {
    if (!value.empty()) {
      facts.emplace_back(label, value);
    }
  };
  add("culprit", transition.has_culprit() ? revision_in_full(transition.after.revision) : "");
  for (std::size_t i = 0; i < std::min(transition.suspects.size(), kMostListedSuspects); ++i) {
    add("suspect", revision_in_full(transition.suspects[i]));
  }
  if (transition.suspects.size() > kMostListedSuspects) {
    add("suspect", fmt::format("and {} more, in bisect.json", transition.suspects.size() - kMostListedSuspects));
  }
  add("follows", revision_in_full(transition.before.revision));
  for (const auto& carrier : transition.via) {
    add("came in by", revision_in_full(carrier));
  }
  add("variants", variants_of(results, transition));
  add("was", signatures_on(transition.before));
  add("now", signatures_on(transition.after));
  if (transition.confidence) {
    // Rounded down, so that it never reads as a certainty.
    add("confidence", fmt::format("{:.3f}%", std::min(std::floor(*transition.confidence * 1e5) / 1e3, 99.999)));
  }
  return facts;
}

std::string diff_excerpt(const Transition& transition, std::size_t most_lines) {
  const auto lines = split(transition.diff, '\n');
  std::string text;
  for (std::size_t i = 0; i < std::min(lines.size(), most_lines); ++i) {
    text += abridged(lines[i], kMostDiffLineBytes) + "\n";
  }
  if (lines.size() > most_lines) {
    text += fmt::format("[{} in bisect.json]\n", counted(std::ssize(lines) - most_lines, "more line"));
  }
  return text;
}

}  // namespace kassay
