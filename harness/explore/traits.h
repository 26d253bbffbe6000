#pragma once

#include "harness/explore/search_space.h"

namespace kassay {

// One way in which a variant can be unusual, such as "n is one above a tile" or "x is transposed".
struct Trait {
  Slot slot;
  // The values that have it, the best first, given the params of a listed variant.
  std::function<std::vector<Json>(const Json& listed)> values;
  int direction = 0;          // Where to look for a value that `where` allows, if it refuses one: -1, 0 or 1.
  bool every_value = false;   // Each of its values is worth a variant to itself.
  bool stands_alone = false;  // It is too costly to pair, or would hide any other trait.
  bool is_far = false;
};

// The most telling come first.
std::vector<Trait> traits_of(const SearchSpace& space);

// The tiles that a size is cut into, as far as the suite shows.
std::vector<std::int64_t> tiles_for(const SearchSpace& space, const Slot& size, const Json& params);
// `value`, and then others to try if that is refused, the nearest first.
std::vector<Json> values_near(const SearchSpace& space, const Trait& trait, const Json& value, const Json& params);

}  // namespace kassay
