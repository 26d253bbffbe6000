#include "harness/nightly/bisection_summary.h"

#include <fmt/format.h>

#include <algorithm>

namespace kassay {
namespace {

std::string conclusion_of(const Transition& transition) {
  const std::string change = fmt::format("{} ({} to {})", name_of(transition.kind), name_of(transition.before.verdict),
                                         name_of(transition.after.verdict));
  if (transition.has_culprit()) {
    const Revision& culprit = transition.after.revision;
    return fmt::format("{} at {}{}{}", change, short_name(culprit), culprit.subject.empty() ? "" : ": ",
                       culprit.subject);
  }
  return fmt::format("{} in one of {} revisions, from {} to {}", change, transition.suspects.size(),
                     short_name(transition.suspects.front()), short_name(transition.suspects.back()));
}

// The finding, if any variant has one there.
std::optional<Verdict> verdict_at(const TimelineEntry& entry) {
  std::optional<Verdict> shown;
  for (const auto& [id, measured] : entry.verdicts) {
    if (!shown || (is_finding(measured.verdict) && !is_finding(*shown))) {
      shown = measured.verdict;
    }
  }
  return entry.untestable.empty() ? shown : std::nullopt;
}

}  // namespace

void summarise_bisection(const BisectResults& results, Investigation& investigation) {
  std::ranges::transform(results.transitions, std::back_inserter(investigation.conclusions), conclusion_of);
  if (results.transitions.empty() && results.gaps.empty()) {
    investigation.conclusions.push_back(
        fmt::format("no commit is to blame: {} and {} now give the same verdicts, so look at the kernel or the machine",
                    short_name(results.old_end), short_name(results.new_end)));
  }
  for (const auto& gap : results.gaps) {
    investigation.conclusions.push_back("the bisection is incomplete: " + gap);
  }
  for (const auto& entry : results.timeline) {
    const bool culprit = std::ranges::any_of(results.transitions, [&](const Transition& transition) {
      return transition.has_culprit() && transition.after.revision.commit == entry.revision.commit;
    });
    investigation.timeline.push_back(
        {short_name(entry.revision), entry.revision.date, entry.revision.subject, verdict_at(entry), culprit});
  }
}

}  // namespace kassay
