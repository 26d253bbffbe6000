#include "harness/results/findings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "harness/results/condition.h"
#include "harness/results/signature.h"
#include "harness/results/suite_address.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

// Inference reads the whole suite for each group, so it stops where nobody would read on.
constexpr std::size_t kMostInferredGroups = 200;
constexpr std::size_t kMostNamedSuites = 5;

std::string condition_in_suite(const RunResults& run, const FindingGroup& group, const std::string& suite) {
  const std::set<const VariantResult*> members(group.variants.begin(), group.variants.end());
  std::vector<const Json*> inside;
  std::vector<const Json*> outside;
  std::set<Verdict> elsewhere;
  for (const auto& variant : run.variants) {
    if (variant.suite != suite) {
      continue;
    }
    if (members.contains(&variant)) {
      inside.push_back(&variant.params);
    } else if (variant.verdict != Verdict::kUnsupported) {
      outside.push_back(&variant.params);
      elsewhere.insert(variant.verdict);
    }
  }
  const auto verdict = name_of(group.verdict);
  if (outside.empty()) {
    return fmt::format("{} in every variant tried", verdict);
  }
  const auto condition = infer_condition(inside, outside);
  std::string_view rest;
  if (elsewhere == std::set{Verdict::kPass}) {
    rest = "; passes elsewhere";
  } else if (elsewhere == std::set{Verdict::kCompiled}) {
    rest = "; compiles elsewhere";
  }
  if (condition) {
    return fmt::format("{} when {}{}", verdict, *condition, rest);
  }
  return fmt::format("{} in {} of {} variants, with no simple condition{}", verdict, inside.size(),
                     inside.size() + outside.size(), rest);
}

std::string describe_condition(const RunResults& run, const FindingGroup& group) {
  std::string text = condition_in_suite(run, group, group.suite);
  if (group.other_suites.empty()) {
    return text;
  }
  text = fmt::format("In {}: {}.", group.suite, text);
  for (const auto& suite : group.other_suites | std::views::take(kMostNamedSuites - 1)) {
    text += fmt::format(" In {}: {}.", suite, condition_in_suite(run, group, suite));
  }
  return text;
}

void add_if_other(const std::string& value, const std::string& first, std::vector<std::string>& others) {
  if (value != first && std::ranges::count(others, value) == 0) {
    others.push_back(value);
  }
}

class Grouping {
 public:
  void add(const VariantResult& variant, Verdict verdict, std::string_view given_signature) {
    const std::string signature = given_signature.empty() ? first_line(variant.detail) : std::string(given_signature);
    add_under(variant.suite + "\n" + signature, variant, verdict, signature);
  }

  void add_under(const std::string& key, const VariantResult& variant, Verdict verdict, const std::string& signature) {
    const auto [position, added] = positions_.try_emplace({verdict, key}, groups_.size());
    if (added) {
      groups_.push_back({.suite = variant.suite, .verdict = verdict, .signature = signature});
    }
    FindingGroup& group = groups_[position->second];
    group.variants.push_back(&variant);
    add_if_other(variant.suite, group.suite, group.other_suites);
    add_if_other(signature, group.signature, group.other_signatures);
  }

  std::vector<FindingGroup> finish(const RunResults& run) {
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      auto& group = groups_[i];
      if (i < kMostInferredGroups) {
        group.condition = describe_condition(run, group);
      } else {
        group.condition =
            fmt::format("{} in {}", name_of(group.verdict), counted(std::ssize(group.variants), "variant"));
      }
      group.rerun = rerun_command(run, *group.variants.front());
    }
    return std::move(groups_);
  }

 private:
  std::vector<FindingGroup> groups_;
  std::map<std::pair<Verdict, std::string>, std::size_t> positions_;
};

std::vector<FindingGroup> group_by_standing(const RunResults& run, Standing standing) {
  Grouping grouping;
  for (const auto& variant : run.variants) {
    if (standing_of(variant.verdict, run.settings.compile_only) == standing) {
      grouping.add(variant, variant.verdict, variant.signature);
    }
  }
  return grouping.finish(run);
}

}  // namespace

std::string FindingGroup::suites() const {
  std::string text = suite;
  for (const auto& other : other_suites | std::views::take(kMostNamedSuites - 1)) {
    text += ", " + other;
  }
  if (other_suites.size() >= kMostNamedSuites) {
    text += fmt::format(" and {} more", other_suites.size() + 1 - kMostNamedSuites);
  }
  return text;
}

std::string FindingGroup::readable() const {
  return signature == variants.front()->signature ? readable_signature(*variants.front()) : signature;
}

std::vector<FindingGroup> group_findings(const RunResults& run) { return group_by_standing(run, Standing::kFinding); }

std::vector<FindingGroup> group_faults(const RunResults& run) {
  Grouping grouping;
  for (const auto& variant : run.variants) {
    for (const auto& fault : faults_of(variant)) {
      grouping.add(variant, fault.verdict, fault.signature);
    }
  }
  return grouping.finish(run);
}

std::vector<FindingGroup> group_causes(const RunResults& run) {
  Grouping grouping;
  for (const auto& variant : run.variants) {
    for (const auto& fault : faults_of(variant)) {
      if (fault.signature.empty()) {
        grouping.add(variant, fault.verdict, "");
      } else {
        grouping.add_under(cause_key(variant, fault.signature), variant, fault.verdict, std::string(fault.signature));
      }
    }
  }
  return grouping.finish(run);
}

VariantFault fault_in_group(const VariantResult& variant, std::string_view signature) {
  return find_fault(variant, signature)
      .value_or(VariantFault{variant.verdict, signature, variant.detail, variant.known});
}

std::vector<FindingGroup> group_untold(const RunResults& run) { return group_by_standing(run, Standing::kUntold); }

DerivedAdvice advice_on_derived(const RunResults& run, const std::vector<const VariantResult*>& variants) {
  std::vector<std::string> traits;
  std::vector<std::string> conditions;
  for (const VariantResult* variant : variants) {
    if (variant->suite == variants.front()->suite && !variant->where.empty() &&
        std::ranges::count(conditions, variant->where) == 0) {
      traits.push_back(variant->trait);
      conditions.push_back(variant->where);
    }
  }
  const auto derived = std::ranges::count(variants, true, &VariantResult::derived);
  if (conditions.empty()) {
    return {derived == std::ssize(variants) ? "on derived variants, which the suite does not list" : ""};
  }
  const auto suite = std::ranges::find(run.suites, variants.front()->suite, &SuiteInfo::name);
  if (suite != run.suites.end()) {
    conditions.insert(conditions.begin(), suite->where.begin(), suite->where.end());
  }
  std::ranges::transform(conditions, conditions.begin(), [](const std::string& text) { return dump_json(text); });
  return {fmt::format("on {}, which the suite does not list; the trait that matters is {}",
                      counted(derived, "derived variant"), fmt::join(traits, ", or ")),
          fmt::format("where: [{}]", fmt::join(conditions, ", "))};
}

std::string selector_for(const Json& params) {
  std::vector<std::string> tests;
  for (const auto& item : params.items()) {
    tests.push_back(fmt::format("{} == {}", item.key(), dump_json(item.value())));
  }
  return tests.empty() ? "true" : fmt::format("{}", fmt::join(tests, " and "));
}

std::vector<std::string> settings_arguments(const RunSettings& settings) {
  const RunSettings defaults;
  std::vector<std::string> words;
  const auto add_if = [&](bool wanted, const char* option, const auto& value) {
    if (wanted) {
      words.insert(words.end(), {option, fmt::format("{}", value)});
    }
  };
  for (const auto& [toolchain, path] : settings.compilers) {
    add_if(true, "--compiler", fmt::format("{}={}", toolchain, path));
  }
  for (const auto& [name, value] : settings.environment) {
    add_if(true, "--env", fmt::format("{}={}", name, value));
  }
  for (const auto& assignment : settings.overrides) {
    add_if(true, "--set", assignment);
  }
  add_if(!settings.inputs.empty(), "--inputs", fmt::format("{}", fmt::join(settings.inputs, ",")));
  add_if(settings.seed != defaults.seed, "--seed", settings.seed);
  add_if(settings.timeout != defaults.timeout, "--timeout", settings.timeout);
  add_if(settings.launches != defaults.launches, "--launches", settings.launches);
  add_if(settings.must_see != defaults.must_see, "--must-see", settings.must_see);
  add_if(!settings.arch.empty(), "--arch", settings.arch);
  add_if(!settings.target.empty(), "--target", settings.target);
  add_if(!settings.bundle.empty(), "--bundle", settings.bundle);
  add_if(!settings.label.empty(), "--label", settings.label);
  if (settings.compile_only) {
    words.emplace_back("--compile-only");
  }
  if (settings.explore) {
    words.emplace_back("--explore");
  }
  if (settings.replay) {
    words.emplace_back("--replay");
  }
  return words;
}

std::string rerun_command(const RunResults& run, const VariantResult& variant) {
  const auto suite = std::ranges::find(run.suites, variant.suite, &SuiteInfo::name);
  std::vector<std::string> words{"kassay", "run",
                                 suite == run.suites.end() ? variant.suite : suite_address(suite->file, suite->name)};
  // An autotuner's config gets its name only after the variants have been selected, as `all`.
  RunSettings settings = run.settings;
  std::string unexpanded_id = variant.id;
  for (const auto& item : variant.params.items()) {
    if (item.value().is_string() && contains(item.value().get<std::string>(), ":num_warps=")) {
      unexpanded_id = replace_all(unexpanded_id, dump_json(item.value()), "all");
      if (!variant.derived) {
        settings.overrides.push_back(fmt::format("{}={}", item.key(), dump_json(item.value())));
      }
    }
  }
  // A derived variant may have all of this one's params, and a layout besides.
  const bool is_ambiguous = std::ranges::any_of(run.variants, [&](const VariantResult& other) {
    return other.derived && other.suite == variant.suite && other.params.size() > variant.params.size();
  });
  if (variant.derived && unexpanded_id != variant.id) {
    words.insert(words.end(),
                 {"--only", fmt::format("id in [{}, {}]", dump_json(variant.id), dump_json(unexpanded_id))});
  } else if (is_ambiguous) {
    words.insert(words.end(), {"--only", "id == " + dump_json(variant.id)});
  } else if (!variant.params.empty()) {
    words.insert(words.end(), {"--only", selector_for(variant.params)});
  }
  std::ranges::copy(settings_arguments(settings), std::back_inserter(words));
  return shell_join(words);
}

}  // namespace kassay
