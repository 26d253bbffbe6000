#include "harness/explore/explain.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "harness/explore/contract.h"
#include "harness/results/findings.h"

namespace kassay {
namespace {

using Changes = std::vector<SlotChange>;

// In one suite. Each takes some dozens of variants.
constexpr int kMostSearches = 16;
constexpr std::size_t kMostConditionsTried = 24;

// The changes that make a difference, and the condition that rules them out.
struct Cause {
  std::vector<Slot> slots;
  std::string where;
  std::string signature;
};

std::string describe_changes(const std::vector<Slot>& slots, const Json& params) {
  std::vector<std::string> parts;
  parts.reserve(slots.size());
  for (const Slot& slot : slots) {
    parts.push_back(fmt::format("{} = {}", slot.text(), plain_text(slot.in(params))));
  }
  return fmt::format("{}", fmt::join(parts, " together with "));
}

std::vector<Slot> slots_of(const Changes& changes) {
  std::vector<Slot> slots;
  std::ranges::transform(changes, std::back_inserter(slots), &SlotChange::slot);
  return slots;
}

std::vector<Changes> subsets_of(const Changes& changes, std::size_t size) {
  std::vector<Changes> subsets;
  for (std::size_t one = 0; one < changes.size(); ++one) {
    if (size == 1) {
      subsets.push_back({changes[one]});
    }
    for (std::size_t other = one + 1; size == 2 && other < changes.size(); ++other) {
      subsets.push_back({changes[one], changes[other]});
    }
  }
  return subsets;
}

// The findings of one suite.
class Explainer {
 public:
  Explainer(const SearchSpace& space, const RunVariants& run) : space_(space), run_(run) {}

  void learn(const VariantResult& result) { known_[result.id] = {result.verdict, result.signature}; }

  void explain(const Derivation& derivation, VariantResult& result) {
    const auto accounts_for_it = [&](const Cause& cause) {
      return (cause.signature == result.signature || searches_ >= kMostSearches) &&
             !meets(space_, cause.where, result.params) && std::ranges::any_of(cause.slots, [&](const Slot& slot) {
               return std::ranges::count(derivation.changes, slot, &SlotChange::slot) > 0;
             });
    };
    if (const auto cause = std::ranges::find_if(causes_, accounts_for_it); cause != causes_.end()) {
      std::vector<Slot> changed = slots_of(derivation.changes);
      std::erase_if(changed, [&](const Slot& slot) { return std::ranges::count(cause->slots, slot) == 0; });
      result.trait = describe_changes(changed, result.params);
      result.where = cause->where;
      return;
    }
    const Changes none;
    if (const auto listed = try_all(derivation, {none}).front();
        listed && listed->failed &&
        known_.at(variant_id(space_.suite(), listed->params)).signature == result.signature) {
      return;  // The listed variant fails alike.
    }
    if (searches_ >= kMostSearches) {
      result.trait = describe_changes(slots_of(derivation.changes), result.params) + " (not narrowed down)";
      result.where = only_this(derivation, result.params);
      return;
    }
    ++searches_;
    const Changes changes = fewest_that_fail(derivation, result.signature);
    result.trait = describe_changes(slots_of(changes), result.params);
    result.where = condition_for(derivation, changes, result.params);
    causes_.push_back({slots_of(changes), result.where, result.signature});
  }

 private:
  struct Known {
    Verdict verdict = Verdict::kError;
    std::string signature;
  };

  // Nothing for those that do not exist or cannot be judged.
  std::vector<std::optional<Sample>> try_all(const Derivation& derivation, const std::vector<Changes>& trials) {
    std::vector<std::optional<Variant>> variants;
    std::vector<Variant> unknown;
    for (const Changes& changes : trials) {
      auto& variant = variants.emplace_back(space_.variant_from(derivation.origin, changes));
      if (variant && known_.try_emplace(variant->id).second) {
        if (!changes.empty()) {
          variant->derivation =
              std::make_shared<const Derivation>(Derivation{derivation.space, derivation.origin, changes});
        }
        unknown.push_back(*variant);
      }
    }
    if (!unknown.empty()) {
      std::ranges::for_each(run_(unknown), [this](const VariantResult& result) { learn(result); });
    }
    std::vector<std::optional<Sample>> samples(trials.size());
    for (std::size_t i = 0; i < trials.size(); ++i) {
      const Verdict verdict = variants[i] ? known_.at(variants[i]->id).verdict : Verdict::kError;
      if (verdict != Verdict::kError && verdict != Verdict::kUnsupported) {
        samples[i] = {variants[i]->params, is_finding(verdict)};
      }
    }
    return samples;
  }

  // A failure of another signature will do, where no part of the changes shows this one.
  Changes fewest_that_fail(const Derivation& derivation, const std::string& signature) {
    std::optional<Changes> fails_otherwise;
    for (std::size_t size = 1; size <= 2 && size < derivation.changes.size() && !fails_otherwise; ++size) {
      const std::vector<Changes> subsets = subsets_of(derivation.changes, size);
      const auto samples = try_all(derivation, subsets);
      for (std::size_t i = 0; i < subsets.size(); ++i) {
        if (!samples[i] || !samples[i]->failed) {
          continue;
        }
        if (known_.at(variant_id(space_.suite(), samples[i]->params)).signature == signature) {
          return subsets[i];
        }
        fails_otherwise = fails_otherwise.value_or(subsets[i]);
      }
    }
    return fails_otherwise.value_or(derivation.changes);
  }

  // For one of the changes, with the others in place.
  std::vector<std::string> conditions_for(const Derivation& derivation, const Changes& changes, std::size_t varied,
                                          const Json& params) {
    std::vector<Changes> trials{changes};
    trials[0].erase(trials[0].begin() + static_cast<std::ptrdiff_t>(varied));
    for (const Json& value : values_to_sample(space_, derivation.origin, changes[varied])) {
      trials.emplace_back(changes)[varied].value = value;
    }
    std::vector<Sample> samples{{params, true}};
    const auto tried = try_all(derivation, trials);
    for (std::size_t i = 0; i < tried.size(); ++i) {
      if (tried[i] && (i > 0 || !tried[i]->failed)) {
        samples.push_back(*tried[i]);
      }
    }
    auto conditions = conditions_against(space_, derivation.origin, changes[varied].slot, samples);
    conditions.resize(std::min(conditions.size(), kMostConditionsTried));
    return conditions;
  }

  [[nodiscard]] bool keeps_listed(const std::string& condition) const {
    return std::ranges::all_of(space_.listed(), [&](const Json& params) { return meets(space_, condition, params); });
  }

  // The variant is in contract again as soon as one of the changes is.
  std::string condition_for(const Derivation& derivation, const Changes& changes, const Json& params) {
    if (changes.size() > 2) {
      return only_this(derivation, params);
    }
    std::multimap<std::size_t, std::string> ranked;
    const auto first = conditions_for(derivation, changes, 0, params);
    const auto second =
        changes.size() == 2 ? conditions_for(derivation, changes, 1, params) : std::vector<std::string>();
    for (std::size_t one = 0; one < first.size(); ++one) {
      if (second.empty()) {
        ranked.emplace(one, first[one]);
      }
      for (std::size_t other = 0; other < second.size(); ++other) {
        ranked.emplace(one + other, fmt::format("{} or {}", first[one], second[other]));
      }
    }
    for (const auto& condition : ranked | std::views::values) {
      if (keeps_listed(condition)) {
        return condition;
      }
    }
    return only_this(derivation, params);
  }

  [[nodiscard]] std::string only_this(const Derivation& derivation, const Json& params) const {
    Json changed = Json::object();
    for (const SlotChange& change : derivation.changes) {
      changed[change.slot.axis] = params.at(change.slot.axis);
    }
    for (const Slot& size : space_.roles().sizes) {
      changed[size.axis] = params.at(size.axis);
    }
    const std::string narrow = "not (" + selector_for(changed) + ")";
    return keeps_listed(narrow) ? narrow : "not (" + selector_for(params) + ")";
  }

  const SearchSpace& space_;
  const RunVariants& run_;
  std::map<std::string, Known> known_;  // By id.
  std::vector<Cause> causes_;
  int searches_ = 0;
};

}  // namespace

void explain_findings(const std::vector<Variant>& variants, std::vector<VariantResult>& results,
                      const RunVariants& run) {
  // Those with the fewest changes need the least search, and then account for most of the others.
  std::map<const SearchSpace*, std::multimap<std::size_t, std::size_t>> findings;
  for (std::size_t i = 0; i < variants.size(); ++i) {
    if (const auto& derivation = variants[i].derivation; derivation && is_finding(results[i].verdict)) {
      findings[derivation->space.get()].emplace(derivation->changes.size(), i);
    }
  }
  for (const auto& [space, indices] : findings) {
    Explainer explainer(*space, run);
    for (const VariantResult& result : results) {
      if (result.suite == space->suite().name) {
        explainer.learn(result);
      }
    }
    for (const std::size_t i : indices | std::views::values) {
      explainer.explain(*variants[i].derivation, results[i]);
    }
  }
}

}  // namespace kassay
