#include "harness/explore/derive.h"

#include <numeric>
#include <ranges>

#include "harness/explore/traits.h"
#include "harness/support/hash.h"
#include "harness/support/interrupt.h"

namespace kassay {
namespace {

// More would cover pairs faster, but one trait that fails or is refused hides the others.
constexpr std::size_t kMostTraitsTogether = 4;
constexpr std::size_t kMostOriginsTried = 12;
constexpr double kShareForLoneTraits = 0.6;
// A derived variant may always be twice as large as a listed one, or else this large.
constexpr double kMostElements = 1 << 19;
constexpr double kMostElementsAtRangeEnd = 1 << 25;
constexpr std::int64_t kFewFarRows = 256;
constexpr std::int64_t kSmallSize = 33;

// Chooses derived variants so that each trait occurs alone, then with each listed setting and with each other trait.
// A *feature* is a trait, one value of a trait, or a setting: the value of an axis that does not move.
class PairCover {
 public:
  PairCover(const std::shared_ptr<const SearchSpace>& space, std::size_t most, std::uint64_t seed)
      : space_(space), traits_(traits_of(*space)), most_(most), seed_(seed), next_feature_(traits_.size()) {
    find_settings();
  }

  std::vector<Variant> variants() && {
    // The seed has no say in the lone traits, so most of a history goes on when it changes.
    for (std::size_t trait = 0; trait < traits_.size(); ++trait) {
      if (!is_full(1) && add_lone(trait, origins_for(trait), {})) {
        possible_.push_back(trait);
      }
    }
    add_lone_with_settings(true, 1);
    add_lone_values(true, kShareForLoneTraits);
    add_lone_with_settings(false, kShareForLoneTraits);
    add_pairs();
    add_lone_with_settings(false, 1);
    add_lone_values(false, 1);
    return std::move(variants_);
  }

 private:
  using Feature = std::size_t;

  struct Row {
    std::size_t origin = 0;
    std::vector<SlotChange> changes;
    std::vector<std::pair<Feature, Feature>> traits;  // Each with its value.
    std::optional<Variant> variant;
  };

  [[nodiscard]] bool is_full(double share) const {
    throw_if_interrupted();
    return static_cast<double>(variants_.size()) >= share * static_cast<double>(most_);
  }

  Feature feature_named(const std::string& name) {
    const auto [found, added] = features_.try_emplace(name, next_feature_);
    next_feature_ += added ? 1 : 0;
    return found->second;
  }
  Feature feature_of(std::size_t trait, const Json& value) {
    return feature_named(std::to_string(trait) + " " + dump_json(value));
  }
  [[nodiscard]] bool is_covered(Feature one, Feature other) const { return covered_.contains(std::minmax(one, other)); }
  [[nodiscard]] std::uint64_t shuffled(std::size_t one, std::size_t other) const {
    return hash_number(std::to_string(one) + " " + std::to_string(other), seed_);
  }

  void find_settings() {
    const std::vector<Json>& listed = space_->listed();
    const AxisRoles& roles = space_->roles();
    settings_.resize(listed.size());
    for (const auto& item : listed.front().items()) {
      const std::string& axis = item.key();
      const bool moves =
          std::ranges::count(roles.sizes, axis, &Slot::axis) + std::ranges::count(roles.strides, axis, &Slot::axis) > 0;
      if (moves || std::ranges::all_of(listed, [&](const Json& params) { return params.at(axis) == item.value(); })) {
        continue;
      }
      for (std::size_t origin = 0; origin < listed.size(); ++origin) {
        settings_[origin].push_back(feature_named(dump_json({axis, listed[origin].at(axis)})));
      }
    }
  }

  const std::vector<Json>& values_of(std::size_t trait, std::size_t origin) {
    const auto [found, added] = values_.try_emplace({trait, origin});
    if (added) {
      found->second = traits_[trait].values(space_->listed()[origin]);
    }
    return found->second;
  }

  [[nodiscard]] std::ptrdiff_t new_settings(Feature feature, std::size_t origin) const {
    return std::ranges::count_if(settings_[origin], [&](Feature setting) { return !is_covered(feature, setting); });
  }

  // Those that would pair a feature with the most settings that it has not met come first.
  [[nodiscard]] std::vector<std::size_t> origins_for(Feature feature) const {
    std::multimap<std::ptrdiff_t, std::size_t> ranked;
    for (std::size_t origin = 0; origin < settings_.size(); ++origin) {
      ranked.emplace(-new_settings(feature, origin), origin);
    }
    const auto origins = ranked | std::views::values;
    return {origins.begin(), origins.end()};
  }

  [[nodiscard]] std::optional<Variant> affordable(const Row& row, const std::vector<SlotChange>& changes,
                                                  const Trait& trait) const {
    const Json& origin = space_->listed()[row.origin];
    auto variant = space_->variant_from(origin, changes);
    const double most =
        std::max(2 * space_->most_listed_elements(), trait.stands_alone ? kMostElementsAtRangeEnd : kMostElements);
    return variant && count_elements(space_->suite(), variant->params) <= most ? variant : std::nullopt;
  }

  // Sizes that are equal as listed may have to stay so.
  [[nodiscard]] std::vector<std::vector<SlotChange>> ways_to_set(const Row& row, const Slot& slot,
                                                                 const Json& value) const {
    std::vector<std::vector<SlotChange>> ways{row.changes};
    ways[0].push_back({slot, value});
    std::vector<SlotChange> together = ways[0];
    const Json& origin = space_->listed()[row.origin];
    for (const Slot& other : space_->roles().sizes) {
      if (space_->is_size(slot) && other.in(origin) == slot.in(origin) &&
          std::ranges::count(together, other, &SlotChange::slot) == 0) {
        together.push_back({other, value});
      }
    }
    if (together.size() > ways[0].size()) {
      ways.push_back(std::move(together));
    }
    return ways;
  }

  bool try_value(Row& row, std::size_t index, const Json& wanted) {
    const Trait& trait = traits_[index];
    const Json& origin = space_->listed()[row.origin];
    if (std::ranges::count(row.changes, trait.slot, &SlotChange::slot) > 0) {
      return false;
    }
    for (const Json& value : values_near(*space_, trait, wanted, row.variant ? row.variant->params : origin)) {
      for (auto& changes : ways_to_set(row, trait.slot, value)) {
        if (auto variant = affordable(row, changes, trait)) {
          row.changes = std::move(changes);
          row.variant = std::move(variant);
          row.traits.emplace_back(index, feature_of(index, wanted));
          return true;
        }
      }
    }
    return false;
  }

  // Takes the first of its values that is new, if there is one.
  bool try_trait(Row& row, std::size_t trait) {
    std::vector<Json> values = values_of(trait, row.origin);
    std::ranges::stable_partition(values, [&](const Json& value) {
      const Feature feature = feature_of(trait, value);
      return !is_covered(feature, feature) || new_settings(feature, row.origin) > 0;
    });
    return std::ranges::any_of(values | std::views::take(3),
                               [&](const Json& value) { return try_value(row, trait, value); });
  }

  // Each far row costs a page, and there must be three, so a size is changed where that helps.
  bool try_far(Row& row, std::size_t trait) {
    std::vector<Row> starts{row};
    for (const Slot& size : space_->roles().sizes) {
      const Json& origin = space_->listed()[row.origin];
      const auto [low, high] = space_->limits_of(size);
      for (const Json& value : values_near(*space_, {size, {}, 1}, std::clamp(kSmallSize, low, high), origin)) {
        if (size.integer_in(origin) && value <= kFewFarRows) {
          starts.push_back({row.origin, {{size, value}}});
        }
      }
    }
    for (Row& start : starts) {
      if (try_trait(start, trait) && count_far_rows(*start.variant) <= kFewFarRows) {
        row = std::move(start);
        return true;
      }
    }
    return try_trait(row, trait);
  }

  void keep(Row row) {
    for (const auto& [trait, value] : row.traits) {
      covered_.insert({value, value});
      for (const Feature setting : settings_[row.origin]) {
        covered_.insert({std::minmax(trait, setting), std::minmax(value, setting)});
      }
      for (const auto& other : row.traits) {
        covered_.insert(std::minmax(trait, other.first));
      }
    }
    Variant& variant = *row.variant;
    if (!space_->is_listed(variant.params) && ids_.insert(variant.id).second) {
      const Json& origin = space_->listed()[row.origin];
      std::erase_if(row.changes, [&](const SlotChange& change) { return change.value == change.slot.in(origin); });
      variant.derivation = std::make_shared<const Derivation>(Derivation{space_, origin, std::move(row.changes)});
      variants_.push_back(std::move(variant));
    }
  }

  // From the first of `origins` that allows it. `value` may be null, for any.
  bool add_lone(std::size_t trait, const std::vector<std::size_t>& origins, const Json& value) {
    std::size_t tried = 0;
    for (const std::size_t origin : origins) {
      const std::vector<Json>& values = values_of(trait, origin);
      if (values.empty() || (!value.is_null() && std::ranges::count(values, value) == 0)) {
        continue;
      }
      Row row{origin};
      const Json& chosen = value.is_null() ? values.front() : value;
      if (traits_[trait].is_far ? try_far(row, trait) : try_value(row, trait, chosen)) {
        keep(std::move(row));
        return true;
      }
      if (++tried == kMostOriginsTried) {
        break;
      }
    }
    return false;
  }

  bool add_lone_with_new_settings(std::size_t trait, const Json& value) {
    const Feature feature = value.is_null() ? trait : feature_of(trait, value);
    std::vector<std::size_t> origins = origins_for(feature);
    if (is_covered(feature, feature)) {
      std::erase_if(origins, [&](std::size_t origin) { return new_settings(feature, origin) == 0; });
    }
    return add_lone(trait, origins, value);
  }

  // The traits take turns, so that each gets as far as the others.
  void add_lone_with_settings(bool standing_alone, double share) {
    std::vector<std::size_t> open;
    std::ranges::copy_if(possible_, std::back_inserter(open),
                         [&](std::size_t trait) { return traits_[trait].stands_alone == standing_alone; });
    // Those that stand alone are costly, and get only one more turn before the pairs.
    for (int turn = 0; !open.empty() && (turn == 0 || !standing_alone || !is_full(kShareForLoneTraits / 2)); ++turn) {
      std::erase_if(open, [&](std::size_t trait) { return is_full(share) || !add_lone_with_new_settings(trait, {}); });
    }
  }

  void add_lone_values(bool only_essential, double share) {
    std::multimap<std::size_t, std::pair<std::size_t, Json>> ranked;
    std::set<Feature> seen;
    for (const std::size_t trait : possible_) {
      if (only_essential && !traits_[trait].every_value) {
        continue;
      }
      for (std::size_t origin = 0, rank = 0; origin < settings_.size() && !is_full(share); ++origin) {
        for (const Json& value : values_of(trait, origin)) {
          if (seen.insert(feature_of(trait, value)).second) {
            ranked.emplace(rank++, std::pair(trait, value));
          }
        }
      }
    }
    // First each value once, and then with the settings that it has not met.
    for (const auto& [trait, value] : ranked | std::views::values) {
      if (const Feature feature = feature_of(trait, value); !is_full(share) && !is_covered(feature, feature)) {
        add_lone_with_new_settings(trait, value);
      }
    }
    while (!only_essential && !ranked.empty()) {
      std::erase_if(ranked, [&](const auto& entry) {
        return is_full(share) || !add_lone_with_new_settings(entry.second.first, entry.second.second);
      });
    }
  }

  // Adds the traits that bring the most new pairs.
  void fill(Row& row) {
    std::vector<std::size_t> open;
    std::ranges::copy_if(possible_, std::back_inserter(open),
                         [&](std::size_t trait) { return !traits_[trait].stands_alone; });
    std::ranges::sort(open, {}, [&](std::size_t trait) { return shuffled(trait, variants_.size()); });
    const auto gain_of = [&](std::size_t trait) {
      return new_settings(trait, row.origin) +
             std::ranges::count_if(row.traits, [&](const auto& other) { return !is_covered(trait, other.first); });
    };
    for (int refused = 0; row.traits.size() < kMostTraitsTogether && refused < 3;) {
      std::erase_if(open, [&](std::size_t trait) {
        return std::ranges::count(row.changes, traits_[trait].slot, &SlotChange::slot) > 0;
      });
      const auto best = std::ranges::max_element(open, {}, gain_of);
      if (best == open.end() || gain_of(*best) == 0) {
        return;
      }
      refused += try_trait(row, *best) ? 0 : 1;
      open.erase(best);
    }
  }

  void add_pair(std::size_t one, std::size_t other) {
    std::vector<std::size_t> origins(std::min(settings_.size(), 4 * kMostOriginsTried));
    std::iota(origins.begin(), origins.end(), 0);
    std::ranges::sort(origins, {}, [&](std::size_t origin) {
      const bool is_poor = 2 * origin > settings_.size();
      return std::tuple(is_poor, -new_settings(one, origin) - new_settings(other, origin),
                        shuffled(origin, variants_.size()));
    });
    for (const std::size_t origin : origins | std::views::take(3)) {
      if (Row row{origin}; try_trait(row, one) && try_trait(row, other)) {
        fill(row);
        keep(std::move(row));
        return;
      }
    }
  }

  void add_pairs() {
    std::multimap<std::uint64_t, std::pair<std::size_t, std::size_t>> pairs;
    for (const std::size_t one : possible_) {
      for (const std::size_t other : possible_) {
        if (one < other && traits_[one].slot != traits_[other].slot && !traits_[one].stands_alone &&
            !traits_[other].stands_alone) {
          pairs.emplace(shuffled(one, other), std::pair(one, other));
        }
      }
    }
    for (const auto& [one, other] : pairs | std::views::values) {
      if (!is_full(1) && !is_covered(one, other)) {
        add_pair(one, other);
      }
    }
  }

  std::shared_ptr<const SearchSpace> space_;
  std::vector<Trait> traits_;  // A trait's index is its feature.
  std::size_t most_;
  std::uint64_t seed_;
  Feature next_feature_;
  std::map<std::string, Feature> features_;
  std::vector<std::vector<Feature>> settings_;  // By origin, an index into the space's listed().
  std::map<std::pair<std::size_t, std::size_t>, std::vector<Json>> values_;  // By trait and origin.
  std::vector<std::size_t> possible_;                                        // The traits that some variant has.
  std::set<std::pair<Feature, Feature>> covered_;  // The lower first. A feature that has occurred pairs with itself.
  std::set<std::string> ids_;
  std::vector<Variant> variants_;
};

std::vector<Variant> crossed_with(const std::vector<Variant>& variants, const Axis& axis) {
  std::vector<Variant> crossed;
  for (const Json& point : axis.points) {
    for (Variant variant : variants) {
      Derivation derivation = *variant.derivation;
      derivation.origin.update(point);
      variant.params.update(point);
      variant.id = variant_id(*variant.suite, variant.params);
      variant.derivation = std::make_shared<const Derivation>(std::move(derivation));
      crossed.push_back(std::move(variant));
    }
  }
  return crossed;
}

}  // namespace

std::vector<Variant> select_and_derive(std::vector<Suite> suites, const Selection& selection,
                                       const std::string& crossed_axis) {
  return select_variants(std::move(suites), selection, [&](const SuitePtr& suite) -> std::vector<Variant> {
    if (suite->explore == 0 && !selection.explore) {
      return {};
    }
    const auto space = std::make_shared<const SearchSpace>(suite, crossed_axis);
    if (space->listed().empty()) {
      return {};
    }
    auto variants = PairCover(space, suite->explore > 0 ? suite->explore : kMostDerived, selection.seed).variants();
    const auto axis = std::ranges::find(suite->axes, crossed_axis, &Axis::name);
    return axis == suite->axes.end() ? variants : crossed_with(variants, *axis);
  });
}

}  // namespace kassay
