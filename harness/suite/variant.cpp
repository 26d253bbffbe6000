#include "harness/suite/variant.h"

#include <fmt/format.h>

#include <unordered_map>
#include <unordered_set>

#include "harness/suite/conditions.h"
#include "harness/suite/reference.h"
#include "harness/suite/sections.h"
#include "harness/suite/trait_axes.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"
#include "harness/support/text.h"
#include "references/suggest.h"

namespace kassay {
namespace {

// Setting one member of an axis of maps crosses its values with the other members'.
bool override_axis(Axis& axis, const Axis& given) {
  const Json& sample = given.points.front();
  if (sample.empty()) {
    return false;
  }
  for (const auto& item : sample.items()) {
    if (!axis.points.front().contains(item.key())) {
      return false;
    }
  }
  std::vector<Json> points;
  std::set<std::string> seen;
  for (const auto& original : axis.points) {
    for (const auto& replacement : given.points) {
      Json point = original;
      point.update(replacement);
      if (seen.insert(dump_json(point)).second) {
        points.push_back(std::move(point));
      }
    }
  }
  axis.points = std::move(points);
  return true;
}

std::vector<std::string> axes_of_all(const std::vector<Suite>& suites) {
  std::set<std::string> names;
  for (const auto& suite : suites) {
    std::ranges::copy(suite.axis_names(), std::inserter(names, names.end()));
  }
  return {names.begin(), names.end()};
}

void apply_override(std::vector<Suite>& suites, const std::string& assignment) {
  const auto equals = assignment.find('=');
  if (equals == std::string::npos) {
    throw UsageError(fmt::format("--set needs AXIS=V1,V2, but got '{}'", assignment));
  }
  const Axis given =
      read_axis(assignment.substr(0, equals), parse_yaml("[" + assignment.substr(equals + 1) + "]", "--set"));
  bool used = false;
  for (auto& suite : suites) {
    for (auto& axis : suite.axes) {
      used = override_axis(axis, given) || used;
    }
  }
  if (!used) {
    throw UsageError("--set: " + unknown_name("axis", given.name, axes_of_all(suites)));
  }
}

// --only. A word that is some axis's value stands for itself, and a suite that lacks a name has None for it.
class Filter {
 public:
  Filter(const std::vector<std::string>& conditions, const std::vector<Suite>& suites) {
    auto axes = axes_of_all(suites);
    std::set<std::string> traits;
    for (const auto& suite : suites) {
      traits.merge(trait_axes_of(suite));
      for (const auto& range : suite.ranges) {
        if (std::ranges::count(axes, range.first) == 0) {
          axes.push_back(range.first);
        }
      }
    }
    // One suite may use such a name for an axis of its own.
    std::erase_if(traits, [&](const std::string& name) { return std::ranges::count(axes, name) > 0; });
    for (const auto& text : conditions) {
      const Formula& condition = conditions_.emplace_back(text, Place{"--only"});
      check_trait_values(condition, traits);
      for (const auto& name : condition.expression().names()) {
        if (std::ranges::count(axes, name) > 0) {
          defaults_[name] = {};
        } else if (traits.contains(name)) {
          defaults_[name] = {kAsListed};
        } else if (name == "suite" || is_builtin_name(name) || parse_tensor_dtype(name)) {
          continue;
        } else if (is_word_in(suites, name) || is_trait_value(name)) {
          defaults_[name] = {name};
        } else if (name != "id" && name != "derived") {
          throw UsageError("--only: " + unknown_name("axis", name, axes));
        }
      }
    }
  }

  [[nodiscard]] bool allows(const Variant& variant) const {
    if (conditions_.empty()) {
      return true;
    }
    Scope scope = scope_of(variant.params);
    scope.try_emplace("suite", Object{variant.suite->name});
    bool lacks_axis = false;
    for (const auto& [name, value] : defaults_) {
      lacks_axis = (scope.try_emplace(name, value).second && value.is_none()) || lacks_axis;
    }
    scope.try_emplace("id", Object{variant.id});
    scope.try_emplace("derived", to_object(variant.derivation != nullptr));
    try {
      return std::ranges::all_of(conditions_,
                                 [&](const Formula& condition) { return condition.evaluate(scope, &Object::truth); });
    } catch (const UsageError&) {
      if (lacks_axis) {
        return false;
      }
      throw;
    }
  }

 private:
  static bool is_word_in(const std::vector<Suite>& suites, const std::string& word) {
    const auto holds_word = [&](const Json& point) {
      return std::find(point.begin(), point.end(), word) != point.end();
    };
    return std::ranges::any_of(suites, [&](const Suite& suite) {
      return suite.name == word || std::ranges::any_of(suite.axes, [&](const Axis& axis) {
               return std::ranges::any_of(axis.points, holds_word);
             });
    });
  }

  std::vector<Formula> conditions_;
  Scope defaults_;
};

// `checked` holds the keys of the data whose reference has been checked.
void check_and_set_keys(Variant& variant, std::unordered_set<std::string>& checked) {
  const Invocation invocation = resolve(variant);
  variant.keys = invocation.keys();
  if (checked.insert(variant.keys.data).second) {
    check_reference(invocation);
  }
}

void check_variants(std::vector<Variant>& variants) {
  std::unordered_set<std::string> checked;
  for (auto& variant : variants) {
    throw_if_interrupted();
    try {
      check_and_set_keys(variant, checked);
    } catch (const UsageError& error) {
      if (variant.params.empty()) {
        throw;
      }
      throw UsageError(fmt::format("{}\n  for the variant {}", error.what(), variant.id));
    }
  }
}

}  // namespace

std::string variant_id(const Suite& suite, const Json& params) {
  std::map<std::string, std::string> sorted;
  for (auto item = params.begin(); item != params.end(); ++item) {
    // Text that could be taken for another value, or for several, keeps its quotes.
    const std::string text = plain_text(*item);
    sorted[item.key()] = text.find_first_of(",=\"[") != std::string::npos || text == "null" ? dump_json(*item) : text;
  }
  std::string id = suite.name;
  for (const auto& [name, value] : sorted) {
    id += fmt::format("{}{}={}", id.size() == suite.name.size() ? '/' : ',', name, value);
  }
  return id;
}

void for_each_listed(const SuitePtr& suite, const std::function<void(Json params)>& visit) {
  std::int64_t count = 1;
  for (const auto& axis : suite->axes) {
    count *= std::ssize(axis.points);
    if (count > kMostVariants) {
      Place{suite->kernel.place.file}.fail(
          fmt::format("the product of the axes is past the limit of {} variants", kMostVariants));
    }
  }
  const Conditions where(suite, suite->where);
  for (std::int64_t index = 0; index < count; ++index) {
    throw_if_interrupted();
    Json params = Json::object();
    std::int64_t period = count;
    for (const auto& axis : suite->axes) {
      period /= std::ssize(axis.points);
      params.update(axis.points[index / period % std::ssize(axis.points)]);
    }
    if (where.hold(params)) {
      visit(std::move(params));
    }
  }
}

std::vector<Variant> select_variants(std::vector<Suite> suites, const Selection& selection, const Deriver& derive) {
  for (const auto& assignment : selection.overrides) {
    apply_override(suites, assignment);
  }
  const Filter filter(selection.only, suites);
  std::vector<Variant> variants;
  for (auto& suite : suites) {
    const std::size_t before = variants.size();
    const auto shared = std::make_shared<const Suite>(std::move(suite));
    for_each_listed(shared, [&](Json params) {
      std::string id = variant_id(*shared, params);
      if (Variant variant{shared, std::move(params), std::move(id)}; filter.allows(variant)) {
        variants.push_back(std::move(variant));
      }
    });
    if (variants.size() == before && selection.only.empty() && selection.overrides.empty()) {
      shared->where.front().place().fail("nothing selected: `where` excludes every variant");
    }
    if (derive) {
      std::ranges::copy_if(derive(shared), std::back_inserter(variants),
                           [&](const Variant& variant) { return filter.allows(variant); });
    }
  }
  if (variants.empty()) {
    throw UsageError("nothing selected: no variant meets both `where` and the options");
  }
  check_variants(variants);
  return variants;
}

std::optional<Variant> variant_at(const SuitePtr& suite, const Json& params) {
  try {
    Variant variant{suite, params, variant_id(*suite, params)};
    if (!Conditions(suite, suite->where).hold(params)) {
      return std::nullopt;
    }
    std::unordered_set<std::string> checked;
    check_and_set_keys(variant, checked);
    return variant;
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

VariantKeys keys_on(const Variant& variant, const std::string& target) {
  return target.empty() ? variant.keys : resolve(variant, target).keys();
}

std::vector<Variant> shard_of(const std::vector<Variant>& variants, int index, int count) {
  std::unordered_map<std::string, std::size_t> turns;
  std::vector<Variant> shard;
  for (const auto& variant : variants) {
    const std::size_t turn = turns.try_emplace(variant.keys.binary, turns.size()).first->second;
    if (static_cast<int>(turn % count) == index - 1) {
      shard.push_back(variant);
    }
  }
  return shard;
}

}  // namespace kassay
