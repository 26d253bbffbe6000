#include "harness/nightly/leads.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/results/faults.h"
#include "harness/support/hash.h"

namespace kassay {
namespace {

// Enough to notice that one signature has two causes, and few enough to run at every revision.
constexpr std::size_t kVariantsPerLead = 8;

// Tried at the two ends alone, so that the drafted report can say where the fault does not occur.
constexpr std::size_t kPassesPerLead = 32;

std::vector<std::string> evenly_spaced_ids(const std::vector<const VariantResult*>& variants, std::size_t most) {
  std::vector<std::string> ids(std::min(variants.size(), most));
  for (std::size_t i = 0; i < ids.size(); ++i) {
    ids[i] = variants[i * variants.size() / ids.size()]->id;
  }
  return ids;
}

Lead lead_for(const RunResults& run, std::string_view signature, std::vector<const VariantResult*> failing) {
  // The first to fail stands for the rest, unless it has never been fine and another has.
  const VariantResult& first = *std::ranges::min(failing, {}, [](const VariantResult* variant) {
    return std::pair(variant->fine_revision.empty(), std::string_view(variant->since));
  });
  std::erase_if(failing, [&](const VariantResult* variant) { return variant->fine_revision != first.fine_revision; });
  Lead lead{
      .suite = first.suite,
      .signature = std::string(signature),
      .own_signature = first.signature,
      .since = first.since,
      .fine_revision = run.revision.empty() ? "" : first.fine_revision,
      .key =
          Hasher().add(run.series).add(first.suite).add(signature).add(first.since).add(first.fine_revision).digest()};
  lead.variants = evenly_spaced_ids(failing, kVariantsPerLead);
  return lead;
}

std::string conclusion_of(const Transition& transition) {
  const std::string change = fmt::format("{} ({} to {})", name_of(transition.kind), name_of(transition.before.verdict),
                                         name_of(transition.after.verdict));
  if (transition.has_culprit()) {
    return fmt::format("{} at {}: {}", change, short_name(transition.after.revision),
                       transition.after.revision.subject);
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

std::vector<Lead> find_leads(const RunResults& run) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<const VariantResult*>> failing;
  std::map<std::string_view, std::vector<const VariantResult*>> passing;
  for (const auto& variant : run.variants) {
    if (variant.verdict == Verdict::kPass && variant.change == "same") {
      passing[variant.suite].push_back(&variant);
    }
    for (const auto& fault : faults_of(variant)) {
      if (fault.known.empty()) {
        failing[{variant.suite, fault.signature}].push_back(&variant);
      }
    }
  }
  std::vector<Lead> leads;
  leads.reserve(failing.size());
  for (auto& [name, variants] : failing) {
    leads.push_back(lead_for(run, name.second, std::move(variants)));
    leads.back().passes = evenly_spaced_ids(passing[name.first], kPassesPerLead);
  }
  return leads;
}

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
