#include "harness/history/known_issues.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <chrono>

#include "harness/results/faults.h"
#include "harness/suite/trait_axes.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

std::string required_text(const YamlNode& entry, std::string_view key) {
  const YamlNode& node = entry.at(key);
  if (trimmed(node.text()).empty()) {
    node.place.fail(fmt::format("`{}` is empty", key));
  }
  return std::string(trimmed(node.text()));
}

std::string parse_date(const YamlNode& node) {
  int year = 0;
  int month = 0;
  int day = 0;
  if (!RE2::FullMatch(node.text(), R"((\d{4})-(\d\d)-(\d\d))", &year, &month, &day) ||
      !(std::chrono::year(year) / month / day).ok()) {
    node.place.fail(fmt::format("'{}' is not a date such as 2027-01-31", node.text()));
  }
  return node.text();
}

KnownIssue parse_known_issue(const YamlNode& entry) {
  entry.allow_keys({"suite", "condition", "signature", "link", "expiry", "series"});
  KnownIssue issue{.place = entry.place,
                   .suite = required_text(entry, "suite"),
                   .signature = required_text(entry, "signature"),
                   .link = required_text(entry, "link")};
  if (const auto* condition = entry.find("condition")) {
    issue.condition = Formula(*condition);
  }
  if (const auto* expiry = entry.find("expiry")) {
    issue.expiry = parse_date(*expiry);
  }
  if (const auto* series = entry.find("series")) {
    issue.series = series->text();
  }
  return issue;
}

bool is_met_by(const Formula& condition, const VariantResult& variant) {
  Scope scope = scope_of(variant.params);
  for (const auto& name : condition.expression().names()) {
    if (name == kSpecialValuesAxis || name.starts_with(kLayoutAxisPrefix)) {
      scope.try_emplace(name, Object{kAsListed});
    }
  }
  return condition.evaluate(scope, &Object::truth);
}

std::vector<VariantResult*> variants_covered(RunResults& run, const KnownIssue& issue) {
  std::vector<VariantResult*> covered;
  for (auto& variant : run.variants) {
    if (variant.suite == issue.suite && (!issue.condition || is_met_by(*issue.condition, variant))) {
      covered.push_back(&variant);
    }
  }
  return covered;
}

struct IssueInForce {
  const KnownIssue* issue;
  std::vector<VariantResult*> covered;
};

// Every signature must be accepted, by one issue or by several.
void settle_acceptance(VariantResult& variant) {
  if (variant.known_signatures.empty()) {
    return;
  }
  const auto faults = faults_of(variant);
  if (faults.size() == variant.known_signatures.size()) {
    variant.known = variant.known_signatures.at(variant.signature);
  }
  if (faults.size() == 1) {
    variant.known_signatures.clear();
  }
}

void give_notice_of_surprises(RunResults& run, const KnownIssue& issue, const std::vector<VariantResult*>& covered) {
  std::int64_t accepted = 0;
  std::vector<const VariantResult*> passes;
  std::vector<std::string_view> others;  // The first signature that is not accepted, of each variant that has one.
  for (const auto* variant : covered) {
    if (variant->verdict == Verdict::kPass) {
      passes.push_back(variant);
    }
    const auto faults = faults_of(*variant);
    if (const auto other = std::ranges::find(faults, "", &VariantFault::known); other != faults.end()) {
      others.push_back(other->signature);
    }
    accepted += std::ranges::count(faults, issue.signature, &VariantFault::signature);
  }
  // With no condition, an issue does not claim that every variant fails.
  if (!passes.empty() && (issue.condition || (accepted == 0 && is_whole_sweep(run) && run.selection.empty()))) {
    run.notices.push_back(fmt::format("unexpected pass of {} under known issue {}, such as {}",
                                      counted(std::ssize(passes), "variant"), issue.link, passes.front()->id));
  }
  if (!others.empty()) {
    run.notices.push_back(fmt::format("another signature in {} under known issue {}: {}",
                                      counted(std::ssize(others), "variant"), issue.link, others.front()));
  }
}

}  // namespace

std::vector<KnownIssue> parse_known_issues(const YamlNode& root) {
  if (const auto* version = root.find("version"); version != nullptr && version->integer() != kKnownIssuesVersion) {
    version->place.fail(
        fmt::format("this is version {}, and this kassay reads version {}", version->integer(), kKnownIssuesVersion));
  }
  root.allow_keys({"version", "known"});
  std::vector<KnownIssue> issues;
  if (const auto* entries = root.find("known")) {
    for (const auto* entry : entries->items()) {
      issues.push_back(parse_known_issue(*entry));
    }
  }
  return issues;
}

std::vector<KnownIssue> load_known_issues(const fs::path& file) { return parse_known_issues(load_yaml(file)); }

void apply_known_issues(RunResults& run, const std::vector<KnownIssue>& issues, const std::string& today) {
  run.notices.clear();
  for (auto& variant : run.variants) {
    variant.known.clear();
    variant.known_signatures.clear();
  }
  std::vector<IssueInForce> in_force;
  for (const auto& issue : issues) {
    if (!issue.series.empty() && issue.series != run.series) {
      continue;
    }
    if (!issue.expiry.empty() && issue.expiry < today) {
      run.notices.push_back(fmt::format("known issue {} expired on {}", issue.link, issue.expiry));
      continue;
    }
    try {
      in_force.push_back({&issue, variants_covered(run, issue)});
    } catch (const UsageError& error) {
      run.gaps.push_back(fmt::format("a known issue was not applied: {}", error.what()));
    }
  }
  for (const auto& [issue, covered] : in_force) {
    for (auto* variant : covered) {
      if (find_fault(*variant, issue->signature)) {
        variant->known_signatures[issue->signature] = issue->link;
      }
    }
  }
  std::ranges::for_each(run.variants, settle_acceptance);
  for (const auto& [issue, covered] : in_force) {
    give_notice_of_surprises(run, *issue, covered);
  }
}

}  // namespace kassay
