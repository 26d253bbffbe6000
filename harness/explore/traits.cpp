#include "harness/explore/traits.h"

#include <re2/re2.h>

#include <numeric>
#include <ranges>

#include "harness/suite/trait_axes.h"
#include "harness/support/error.h"

namespace kassay {
namespace {

using Integers = std::vector<std::int64_t>;

// A kernel's source may fix its tile, and then it is most likely one of the first of these.
constexpr std::array<std::int64_t, 15> kPowersOfTwo{32,   64,   16,   128,  8,     256,   4,    512,
                                                    1024, 2048, 4096, 8192, 16384, 32768, 65536};
constexpr std::int64_t kSmallestLikelyTile = 8;
constexpr std::int64_t kLargestSize = std::int64_t{1} << 33;

// 1 if there is none.
std::int64_t prime_below(std::int64_t limit) {
  for (std::int64_t number = limit - 1; number > 1; --number) {
    std::int64_t factor = 2;
    while (factor * factor <= number && number % factor != 0) {
      ++factor;
    }
    if (factor * factor > number) {
      return number;
    }
  }
  return 1;
}

std::vector<Json> within(const Integers& values, std::pair<std::int64_t, std::int64_t> limits) {
  std::vector<Json> kept;
  for (const std::int64_t value : values) {
    if (value >= limits.first && value <= limits.second && std::ranges::count(kept, Json(value)) == 0) {
      kept.emplace_back(value);
    }
  }
  return kept;
}

// As tile_m and BLOCK_M are for m.
bool is_named_for(const std::string& tile, const Slot& size) {
  return RE2::FullMatch(tile, RE2("(?i)(.*_|b|block|tile)" + RE2::QuoteMeta(size.axis)));
}

// The largest size that one block takes, such as `threads * items`.
std::optional<std::int64_t> size_of_one_block(const Suite& suite, const Slot& size, const Json& params) {
  if (!suite.kernel.grid) {
    return std::nullopt;
  }
  try {
    const auto grid_at = [&](std::int64_t value) {
      return suite.kernel.grid->evaluate(scope_of(size.with(params, value)), &Object::integers);
    };
    const Shape smallest = grid_at(1);
    const auto values = std::views::iota(std::int64_t{1}, kPowersOfTwo.back());
    const auto next =
        std::ranges::partition_point(values, [&](std::int64_t value) { return grid_at(value) == smallest; });
    return next == values.end() ? std::nullopt : std::optional(*next - 1);
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

// Those that are written into the suite, as in `params: {TILE: 48}` or `block: [96]`.
Integers fixed_tiles(const SearchSpace& space, const Json& params) {
  static const RE2 kTile("(?i)tile|block|chunk|vec|threads");
  Integers tiles;
  try {
    const KernelRequest kernel = resolve({space.suite_pointer(), params}).kernel;
    const Json leaves = kernel.params.flatten();
    for (const auto& leaf : leaves.items()) {
      const auto has_value = [&](const Slot& tile) { return tile.in(params) == leaf.value(); };
      if (leaf.value().is_number_integer() && RE2::PartialMatch(leaf.key(), kTile) &&
          std::ranges::none_of(space.roles().tiles, has_value)) {
        tiles.push_back(leaf.value().get<std::int64_t>());
      }
    }
    if (!kernel.block.empty()) {
      tiles.push_back(kernel.block.front());
    }
  } catch (const UsageError&) {
    return {};
  }
  return tiles;
}

void add_size_traits(const SearchSpace& space, const Slot& size, std::vector<Trait>& traits) {
  auto limits = space.limits_of(size);
  limits = {std::max<std::int64_t>(limits.first, 0), std::min(limits.second, kLargestSize)};
  const std::pair positive{std::max<std::int64_t>(limits.first, 1), limits.second};
  const auto add = [&](int direction, const std::function<Integers(const Json&)>& values) -> Trait& {
    const auto kept = [=](const Json& listed) {
      return size.integer_in(listed) ? within(values(listed), positive) : std::vector<Json>();
    };
    return traits.emplace_back(Trait{size, kept, direction});
  };
  const auto from_tiles = [&space, size, positive](std::int64_t times, std::int64_t plus) {
    return [=, &space](const Json& listed) {
      Integers tiles = tiles_for(space, size, listed);
      std::erase_if(tiles, [&](std::int64_t tile) { return times * tile + plus > positive.second; });
      if (std::ranges::none_of(tiles, [](std::int64_t tile) { return tile >= kSmallestLikelyTile; })) {
        Integers likely;
        std::ranges::copy_if(kPowersOfTwo | std::views::take(7), std::back_inserter(likely),
                             [&](std::int64_t tile) { return times * tile + plus <= positive.second; });
        std::ranges::copy(likely | std::views::take(2), std::back_inserter(tiles));
      }
      std::ranges::transform(tiles, tiles.begin(), [&](std::int64_t tile) { return times * tile + plus; });
      return tiles;
    };
  };
  add(1, [=](const Json&) { return Integers{positive.first}; });
  add(1, from_tiles(1, 1)).every_value = true;
  add(-1, [=](const Json& listed) {
    const std::int64_t own = std::min(*size.integer_in(listed), positive.second);
    return Integers{prime_below(own), 3, prime_below(positive.second + 1), 2, prime_below(own / 2)};
  });
  add(-1, from_tiles(1, -1)).every_value = true;
  add(-1, [=](const Json&) { return Integers{positive.second}; }).stands_alone =
      space.suite().ranges.contains(size.axis);
  add(1, [one = from_tiles(1, 0), two = from_tiles(2, 0)](const Json& listed) {
    Integers multiples = one(listed);
    std::ranges::copy(two(listed), std::back_inserter(multiples));
    return multiples;
  });
  add(1, [past_two = from_tiles(2, 1)](const Json& listed) {
    Integers edges = past_two(listed);
    for (const std::int64_t power : kPowersOfTwo) {
      edges.insert(edges.end(), {power + 1, power - 1, power});
    }
    return edges;
  });
  if (limits.first == 0) {
    const auto empty = [=](const Json& listed) {
      return within(size.integer_in(listed) ? Integers{0} : Integers(), limits);
    };
    traits.push_back({.slot = size, .values = empty, .stands_alone = true});
  }
}

Trait with_value(const Slot& slot, const Json& value, int direction = 0) {
  return {slot, [value](const Json&) { return std::vector<Json>{value}; }, direction};
}

Trait with_layout(const Slot& slot, Layout layout) {
  Trait trait = with_value(slot, name_of(layout));
  trait.is_far = trait.stands_alone = layout == Layout::kPast31 || layout == Layout::kPast32;
  return trait;
}

void add_stride_traits(const SearchSpace& space, const Slot& stride, std::vector<Trait>& traits) {
  for (const Layout layout : {Layout::kPadded, Layout::kPast31, Layout::kPaddedOdd, Layout::kPast32}) {
    traits.push_back(with_layout(stride, layout));
  }
  traits.push_back(with_value(stride, kDenseStride));
  if (space.suite().ranges.contains(stride.axis)) {
    traits.push_back(with_value(stride, space.limits_of(stride).second, -1));
    traits.back().stands_alone = true;
  }
}

bool takes_fractions(const SearchSpace& space, const Slot& slot) {
  const AxisRange& range = space.suite().ranges.at(slot.axis);
  return range.low.is_number_float() || range.high.is_number_float() ||
         std::ranges::any_of(space.listed(), [&](const Json& params) { return slot.in(params).is_number_float(); });
}

void add_ranged_traits(const SearchSpace& space, const Slot& slot, std::vector<Trait>& traits) {
  const AxisRange& range = space.suite().ranges.at(slot.axis);
  std::vector<Json> inside;
  if (takes_fractions(space, slot)) {
    const double low = range.low.get<double>();
    const double high = range.high.get<double>();
    traits.insert(traits.end(), {with_value(slot, low), with_value(slot, high)});
    for (const double value : {0.0, 1.0, -1.0, low / 2 + high / 2}) {
      if (value > low && value < high && std::ranges::count(inside, Json(value)) == 0) {
        inside.emplace_back(value);
      }
    }
  } else {
    const auto [low, high] = space.limits_of(slot);
    traits.insert(traits.end(), {with_value(slot, low, 1), with_value(slot, high, -1)});
    Integers edges{0, 1, -1, low + 1, high - 1, prime_below(std::min(high, kLargestSize))};
    for (const std::int64_t power : kPowersOfTwo) {
      edges.insert(edges.end(), {power, power + 1, power - 1});
    }
    inside = within(edges, {low + 1, high - 1});
  }
  // The first few are traits in their own right, and so are paired.
  const auto own = static_cast<std::ptrdiff_t>(std::min<std::size_t>(inside.size(), 5));
  for (const Json& value : inside | std::views::take(own)) {
    traits.push_back(with_value(slot, value));
  }
  inside.erase(inside.begin(), inside.begin() + own);
  traits.push_back({slot, [inside](const Json&) { return inside; }});
}

void add_special_traits(const SearchSpace& space, std::vector<Trait>& traits) {
  const Suite& suite = space.suite();
  if (!suite.inputs.empty() && std::ranges::count(suite.inputs, InputKind::kSpecials) == 0) {
    return;
  }
  for (const std::string name : kSpecialValues) {
    const Slot slot{kSpecialValuesAxis};
    traits.push_back({slot, [&space, slot, name](const Json& listed) {
                        const auto variant = space.variant_from(listed, {{slot, name}});
                        const auto gains_it = [&](const Arg& arg) {
                          return may_gain_specials(arg) && (name != "nan" || arg.specials.nan) &&
                                 (name != "inf" || !arg.min || !arg.max);
                        };
                        const bool applies = variant && std::ranges::any_of(resolve(*variant).args, gains_it);
                        return applies ? std::vector<Json>{name} : std::vector<Json>();
                      }});
  }
}

void collect_integers(const Node& node, Integers& integers) {
  if (node.kind == Node::Kind::kNumber && !node.number->is_real() && node.number->integers[0] < kLargestSize) {
    integers.push_back(static_cast<std::int64_t>(node.number->integers[0]));
  }
  for (const Node& child : node.children) {
    collect_integers(child, integers);
  }
}

// What `where` may compare a value with, or divide it by.
Integers numbers_in_where(const Suite& suite, const Slot& slot, const Json& params) {
  Integers numbers;
  for (const Formula& condition : suite.where) {
    const auto names = condition.expression().names();
    if (!names.contains(slot.axis)) {
      continue;
    }
    collect_integers(condition.expression().root(), numbers);
    for (const auto& name : names) {
      if (const auto value = Slot{name}.integer_in(params); value && name != slot.axis) {
        numbers.push_back(*value);
      }
    }
  }
  return numbers;
}

}  // namespace

std::vector<std::int64_t> tiles_for(const SearchSpace& space, const Slot& size, const Json& params) {
  static const RE2 kNoTile("(?i)warps|stages|ctas");
  const AxisRoles& roles = space.roles();
  Integers tiles;
  Integers unnamed = fixed_tiles(space, params);
  for (const Slot& tile : roles.tiles) {
    const auto value = tile.integer_in(params);
    if (!value || RE2::PartialMatch(tile.axis, kNoTile)) {
      continue;
    }
    if (is_named_for(tile.axis, size)) {
      tiles.push_back(*value);
    } else if (std::ranges::none_of(roles.sizes, [&](const Slot& other) { return is_named_for(tile.axis, other); })) {
      unnamed.push_back(*value);
    }
  }
  if (tiles.empty()) {
    tiles = unnamed;
  }
  if (const auto block = size_of_one_block(space.suite(), size, params)) {
    tiles.insert(tiles.begin(), *block);
  }
  std::erase_if(tiles, [](std::int64_t tile) { return tile < 2 || tile > kLargestSize; });
  return tiles;
}

std::vector<Trait> traits_of(const SearchSpace& space) {
  const Suite& suite = space.suite();
  std::vector<std::vector<Trait>> by_slot;
  for (const Slot& size : space.roles().sizes) {
    add_size_traits(space, size, by_slot.emplace_back());
  }
  for (const Slot& stride : space.roles().strides) {
    add_stride_traits(space, stride, by_slot.emplace_back());
  }
  for (const Slot& slot : space.roles().ranged) {
    add_ranged_traits(space, slot, by_slot.emplace_back());
  }
  const std::set<std::string> trait_axes = trait_axes_of(suite);
  for (const ArgSpec& arg : suite.args) {
    auto& traits = by_slot.emplace_back();
    for (std::size_t layout = 0; layout < kLayoutNames.size(); ++layout) {
      if (layout_may_move(suite, arg) && trait_axes.contains(layout_axis_of(arg))) {
        traits.push_back(with_layout({layout_axis_of(arg)}, static_cast<Layout>(layout)));
      }
    }
  }
  if (trait_axes.contains(kSpecialValuesAxis)) {
    add_special_traits(space, by_slot.emplace_back());
  }
  std::multimap<std::size_t, Trait> ranked;
  for (auto& traits : by_slot) {
    for (std::size_t rank = 0; rank < traits.size(); ++rank) {
      ranked.emplace(rank, std::move(traits[rank]));
    }
  }
  std::vector<Trait> traits;
  std::ranges::move(ranked | std::views::values, std::back_inserter(traits));
  // A user's adapter is sent the gaps too, which would be gigabytes.
  std::erase_if(traits, [&](const Trait& trait) { return trait.is_far && !suite.kernel.adapter.empty(); });
  return traits;
}

std::vector<Json> values_near(const SearchSpace& space, const Trait& trait, const Json& value, const Json& params) {
  const auto wanted = trait.slot.integer_in(trait.slot.with(params, value));
  if (!wanted || trait.direction == 0 || *wanted < 0) {
    return {value};
  }
  // The reference's shapes may need a multiple too, as with `k // 2`.
  Integers steps{2, 4, 8, 0};
  for (const std::int64_t listed : space.listed_integers(trait.slot)) {
    steps.back() = std::gcd(steps.back(), listed);
  }
  Integers near{*wanted};
  for (const std::int64_t number : numbers_in_where(space.suite(), trait.slot, params)) {
    steps.push_back(number);
    near.insert(near.end(), {number - 1, number, number + 1});
  }
  if (!space.suite().where.empty()) {
    steps.insert(steps.end(), kPowersOfTwo.begin(), kPowersOfTwo.end());
  }
  for (const std::int64_t step : steps) {
    if (step > 0) {
      near.push_back(trait.direction > 0 ? rounded_up(*wanted, step) : *wanted / step * step);
    }
  }
  std::erase_if(near, [&](std::int64_t other) {
    return (other - *wanted) * trait.direction < 0 || other < std::min<std::int64_t>(*wanted, 1);
  });
  std::ranges::sort(near, {}, [&](std::int64_t other) { return std::abs(other - *wanted); });
  return within(near, space.limits_of(trait.slot));
}

}  // namespace kassay
