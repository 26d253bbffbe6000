#include "harness/explore/contract.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <ranges>

#include "harness/explore/traits.h"
#include "harness/suite/conditions.h"
#include "harness/suite/trait_axes.h"
#include "harness/support/error.h"

namespace kassay {
namespace {

constexpr std::size_t kMostSamples = 36;
// A list of values is taken over a rule that refuses sound ones only if it is this short.
constexpr std::size_t kMostValuesNamed = 2;

// In single quotes, since the condition goes between double ones.
std::string literal_of(const Json& value) {
  return value.is_string() ? "'" + value.get<std::string>() + "'" : dump_json(value);
}

std::set<Json> values_where(const Slot& slot, const std::vector<Sample>& samples, bool failed) {
  std::set<Json> values;
  for (const Sample& sample : samples) {
    if (const Json value = slot.in(sample.params); sample.failed == failed && !value.is_null()) {
      values.insert(value);
    }
  }
  return values;
}

std::string none_of_these(const Slot& slot, const std::set<Json>& values) {
  std::vector<std::string> literals;
  std::ranges::transform(values, std::back_inserter(literals), literal_of);
  if (literals.size() == 1) {
    return fmt::format("{} != {}", slot.text(), literals.front());
  }
  return fmt::format("{} not in [{}]", slot.text(), fmt::join(literals, ", "));
}

void add_size_samples(const SearchSpace& space, const Json& origin, const SlotChange& change,
                      std::vector<Json>& values) {
  const std::int64_t listed = change.slot.integer_in(origin).value();
  const auto own = change.value.get<std::int64_t>();
  std::vector<std::int64_t> sizes{1, 3, 5, own - 1, own + 1, own - 32, own + 32};
  for (const std::int64_t tile : tiles_for(space, change.slot, origin)) {
    sizes.insert(sizes.end(), {tile - 1, tile, tile + 1});
  }
  // Powers of two show a least or a largest size. Steps of them from a sound size show which must divide it.
  for (std::int64_t power = 1; power <= std::max(listed, own); power *= 2) {
    sizes.push_back(power);
    if (power <= 256) {
      sizes.push_back(listed - power);
    }
  }
  const auto [low, high] = space.limits_of(change.slot);
  for (const std::int64_t size : sizes) {
    if (size >= std::max<std::int64_t>(low, 1) && size <= high) {
      values.emplace_back(size);
    }
  }
}

std::vector<std::string> rules_of_division(const SearchSpace& space, const Json& origin, const Slot& slot) {
  std::vector<std::string> divisors;
  std::set<std::int64_t> numbers{2, 4, 8, 16, 32, 64, 128, 256};
  if (space.is_size(slot)) {
    const auto tiles = tiles_for(space, slot, origin);
    numbers.insert(tiles.begin(), tiles.end());
    for (const Slot& tile : space.roles().tiles) {
      if (std::ranges::count(tiles, tile.integer_in(origin).value_or(0)) > 0) {
        divisors.push_back(tile.text());
      }
    }
  }
  std::ranges::transform(numbers, std::back_inserter(divisors), [](auto number) { return std::to_string(number); });
  std::vector<std::string> rules;
  for (const char* remainder : {"== 0", "!= 0", "!= 1"}) {
    for (const auto& divisor : divisors) {
      rules.push_back(fmt::format("{} % {} {}", slot.text(), divisor, remainder));
    }
  }
  rules.push_back(fmt::format("{0} == next_power_of_2({0})", slot.text()));
  return rules;
}

std::vector<std::string> rules_of_stride(const SearchSpace& space, const Json& origin, const Slot& stride) {
  const auto last_in = [&](const Json& params) {
    return last_offset(layouts_under(space.suite(), stride.axis, stride.with(params, 1 << 30)));
  };
  std::vector<std::string> rules;
  for (const Slot& size : space.roles().sizes) {
    const std::int64_t value = size.integer_in(origin).value_or(0);
    if (last_in(size.with(origin, 2 * value)) < 1.5 * last_in(origin)) {
      rules.push_back(fmt::format("{} == {}", stride.text(), size.text()));
      continue;
    }
    for (const int bits : {32, 31}) {
      rules.push_back(fmt::format("{} * {} <= 2 ** {}", size.text(), stride.text(), bits));
    }
  }
  rules.push_back(fmt::format("{} == {}", stride.text(), literal_of(stride.in(origin))));
  return rules;
}

// The plainest first.
std::vector<std::string> rules_for(const SearchSpace& space, const Json& origin, const Slot& slot,
                                   const std::vector<Sample>& samples) {
  std::vector<std::string> rules;
  if (space.is_stride(slot)) {
    rules = rules_of_stride(space, origin, slot);
  }
  const std::set<Json> sound = values_where(slot, samples, false);
  if (!sound.empty()) {
    rules.push_back(fmt::format("{} >= {}", slot.text(), literal_of(*sound.begin())));
    rules.push_back(fmt::format("{} <= {}", slot.text(), literal_of(*sound.rbegin())));
  }
  // Some remainder fits any two values.
  const bool has_pattern = values_where(slot, samples, true).size() > kMostValuesNamed;
  if (has_pattern && (space.is_size(slot) || space.is_stride(slot))) {
    std::ranges::move(rules_of_division(space, origin, slot), std::back_inserter(rules));
  }
  for (const auto* others : {&space.roles().tiles, &space.roles().sizes}) {
    for (const Slot& other : *others) {
      for (const char* relation : {"<=", ">=", "=="}) {
        if (other != slot) {
          rules.push_back(fmt::format("{} {} {}", slot.text(), relation, other.text()));
        }
      }
    }
  }
  for (const Json& value : sound) {
    rules.push_back(fmt::format("{} <= {}", slot.text(), literal_of(value)));
    rules.push_back(fmt::format("{} >= {}", slot.text(), literal_of(value)));
  }
  return rules;
}

// A bit for each sample that a rule keeps out.
std::uint64_t refused_by(const SearchSpace& space, const std::string& rule, const std::vector<Sample>& samples) {
  std::uint64_t refused = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    refused |= meets(space, rule, samples[i].params) ? 0 : std::uint64_t{1} << i;
  }
  return refused;
}

}  // namespace

std::vector<Json> values_to_sample(const SearchSpace& space, const Json& origin, const SlotChange& change) {
  std::vector<Json> values{change.value};
  if (space.is_size(change.slot)) {
    add_size_samples(space, origin, change, values);
  } else {
    for (const Trait& trait : traits_of(space)) {
      if (trait.slot == change.slot) {
        std::ranges::copy(trait.values(origin), std::back_inserter(values));
      }
    }
  }
  for (int padding = 1; padding <= 8 && space.is_stride(change.slot); padding *= 2) {
    values.emplace_back(space.densest(change.slot, origin) + padding);
  }
  std::set<Json> seen{change.slot.in(origin)};
  std::erase_if(values, [&](const Json& value) { return !seen.insert(value).second; });
  values.resize(std::min(values.size(), kMostSamples));
  return values;
}

std::vector<std::string> conditions_against(const SearchSpace& space, const Json& origin, const Slot& slot,
                                            const std::vector<Sample>& samples) {
  const std::set<Json> failing = values_where(slot, samples, true);
  if (failing.begin()->is_string()) {
    const bool all_fail = values_where(slot, samples, false).empty();
    return {all_fail ? fmt::format("{} == '{}'", slot.text(), kAsListed) : none_of_these(slot, failing)};
  }
  std::uint64_t failed = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    failed |= samples[i].failed ? std::uint64_t{1} << i : 0;
  }
  std::vector<std::pair<std::string, std::uint64_t>> rules;
  for (const auto& rule : rules_for(space, origin, slot, samples)) {
    if (const std::uint64_t refused = refused_by(space, rule, samples); (refused & failed) != 0) {
      rules.emplace_back(rule, refused);
    }
  }
  // By the sound samples that they refuse, and then by their length.
  std::multimap<std::pair<int, int>, std::string> ranked;
  const auto consider = [&](const std::string& condition, std::uint64_t refused, int parts) {
    if ((refused & failed) == failed) {
      ranked.emplace(std::pair(std::popcount(refused & ~failed), parts), condition);
    }
  };
  for (auto one = rules.begin(); one != rules.end(); ++one) {
    consider(one->first, one->second, 1);
    for (auto other = one + 1; other != rules.end() && (one->second & failed) != failed; ++other) {
      if ((other->second & failed) != failed) {
        consider(fmt::format("{} and {}", one->first, other->first), one->second | other->second, 2);
      }
    }
  }
  const int length = failing.size() == 1 ? 1 : 3;
  ranked.emplace(std::pair(failing.size() <= kMostValuesNamed ? 0 : 64, length), none_of_these(slot, failing));
  const auto conditions = ranked | std::views::values;
  return {conditions.begin(), conditions.end()};
}

bool meets(const SearchSpace& space, const std::string& condition, const Json& params) {
  try {
    return Conditions(space.suite_pointer(), {Formula(condition, {})}).hold(params);
  } catch (const UsageError&) {
    return false;
  }
}

}  // namespace kassay
