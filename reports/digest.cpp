#include "reports/digest.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "harness/results/faults.h"
#include "harness/results/findings.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

// Lower is more urgent.
Topic topic_of_fault(const VariantResult& variant, const std::string& signature) {
  if (!fault_in_group(variant, signature).known.empty()) {
    return Topic::kKnown;
  }
  const std::string_view change = change_of(variant, signature);
  if (change == "new") {
    return Topic::kNew;
  }
  return change == "changed" ? Topic::kChanged : Topic::kFinding;
}

std::string earlier_result(const VariantResult& variant) {
  std::string text = fmt::format("was {}", name_of(*variant.was));
  if (!variant.was_signature.empty()) {
    text += ": " + variant.was_signature;
  }
  for (const auto& signature : variant.was_other_signatures) {
    text += "; " + signature;
  }
  return text;
}

std::vector<std::string> facts_about_finding(const DigestItem& item) {
  std::vector<std::string> facts;
  const VariantResult& example = *item.variants.front();
  const auto topic_of = [&](const VariantResult* variant) { return topic_of_fault(*variant, item.signature); };
  if (const auto alike = std::ranges::count(item.variants, item.topic, topic_of); alike < item.size()) {
    const char* state = item.topic == Topic::kFinding ? "not accepted" : example.change.c_str();
    facts.push_back(fmt::format("{} of them {}", alike, state));
  }
  if (example.was) {
    facts.push_back(earlier_result(example));
  }
  const auto since = std::ranges::min(item.variants, {}, &VariantResult::since)->since;
  if (!since.empty() && since != item.run->started) {
    facts.push_back("since " + since.substr(0, 10));
  }
  if (const auto link = fault_in_group(example, item.signature).known; !link.empty()) {
    facts.emplace_back(link);
  }
  return facts;
}

const Investigation* investigation_of(const RunResults& run, const FindingGroup& group) {
  for (const auto& found : run.investigations) {
    if ((found.suite == group.suite || std::ranges::count(group.other_suites, found.suite) > 0) &&
        (found.signature == group.signature || std::ranges::count(group.other_signatures, found.signature) > 0)) {
      return &found;
    }
  }
  return nullptr;
}

DigestItem item_for_group(const RunResults& run, const FindingGroup& group) {
  DigestItem item{.topic = Topic::kUntold,
                  .run = &run,
                  .suite = group.suites(),
                  .headline = group.condition,
                  .signature = group.signature,
                  .other_signatures = group.other_signatures,
                  .readable = group.readable() == group.signature ? "" : group.readable(),
                  .variants = group.variants};
  if (is_finding(group.verdict)) {
    const auto topic_of = [&](const VariantResult* variant) { return topic_of_fault(*variant, item.signature); };
    std::ranges::stable_sort(item.variants, {}, topic_of);
    item.topic = topic_of(item.variants.front());
    item.facts = facts_about_finding(item);
    DerivedAdvice advice = advice_on_derived(run, item.variants);
    item.where = std::move(advice.where);
    if (!advice.cause.empty()) {
      item.facts.push_back(std::move(advice.cause));
    }
  }
  const VariantResult& example = *item.variants.front();
  item.detail = fault_in_group(example, item.signature).detail;
  item.rerun = rerun_command(run, example);
  item.investigation = investigation_of(run, group);
  return item;
}

std::string headline_of(const Digest& digest) {
  std::vector<std::string> parts;
  const auto mention = [&](Topic topic, std::string_view noun) {
    if (const auto count = std::ranges::count(digest.items, topic, &DigestItem::topic); count > 0) {
      parts.push_back(counted(count, noun));
    }
  };
  const auto mention_variants = [&](Topic topic, std::string_view phrase) {
    std::int64_t count = 0;
    for (const auto& item : digest.items) {
      if (item.topic == topic) {
        count += item.size();
      }
    }
    if (count > 0) {
      parts.push_back(fmt::format(fmt::runtime(phrase), counted(count, "variant")));
    }
  };
  if (digest.status == kExitFine) {
    parts.emplace_back("All fine");
  } else if (digest.status == kExitInterrupted) {
    parts.emplace_back("Interrupted");
  } else if (digest.status == kExitUntold) {
    parts.emplace_back("Incomplete");
  }
  mention(Topic::kNew, "new finding");
  mention(Topic::kChanged, "changed finding");
  mention(Topic::kFinding, digest.runs.front().earlier.empty() ? "finding" : "standing finding");
  mention_variants(Topic::kLost, "coverage lost in {}");
  mention_variants(Topic::kUntold, "could not tell for {}");
  mention_variants(Topic::kFixed, "{} fixed");
  mention_variants(Topic::kLooser, "a looser precision in {}");
  mention(Topic::kKnown, "known issue");
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

Digest make_digest(std::span<const RunResults> runs) {
  Digest digest{.runs = runs, .status = exit_status(runs)};
  for (const auto& run : runs) {
    for (const auto grouping : {group_causes, group_untold}) {
      for (const auto& group : grouping(run)) {
        digest.items.push_back(item_for_group(run, group));
      }
    }
    std::ranges::move(trend_items(run), std::back_inserter(digest.items));
    const std::string prefix = run.series.empty() ? "" : run.series + ": ";
    for (const auto& gap : gaps_of(run)) {
      digest.gaps.push_back(prefix + gap);
    }
    for (const auto& notice : run.notices) {
      digest.notices.push_back(prefix + notice);
    }
  }
  std::ranges::stable_sort(digest.items, {}, &DigestItem::topic);
  digest.headline = headline_of(digest);
  return digest;
}

std::vector<std::string> gaps_of(const RunResults& run) {
  std::vector<std::string> gaps = run.gaps;
  if (!run.variants.empty() && count_verdicts(run)[Verdict::kUnsupported] == std::ssize(run.variants)) {
    gaps.emplace_back("nothing ran: every variant is unsupported");
  }
  return gaps;
}

std::string describe_run(const RunResults& run) {
  std::string text = run.series + (run.revision.empty() ? "" : " at " + run.revision.substr(0, 10));
  text += fmt::format("{}{} in {:.1f} s", text.empty() ? "" : ": ", counted(std::ssize(run.variants), "variant"),
                      run.seconds);
  std::set<std::string> devices;
  std::set<std::string> compilers;
  for (const auto& device : run.devices) {
    devices.insert(device.name);
  }
  for (const auto& compiler : run.compilers) {
    compilers.insert(first_line(compiler.version));
  }
  compilers.erase("");
  if (!devices.empty()) {
    text += fmt::format(" on {}", fmt::join(devices, ", "));
  }
  if (!compilers.empty()) {
    text += fmt::format(" with {}", fmt::join(compilers, "; "));
  }
  if (run.shard.count != 1) {
    text += fmt::format(", shard {} of {}", run.shard.index, run.shard.count);
  }
  return text + fmt::format(", seed {}, started {}", run.settings.seed, run.started);
}

std::string qualified_suite(const RunResults& run, const std::string& suite) {
  return run.series.empty() ? suite : run.series + "/" + suite;
}

}  // namespace kassay
