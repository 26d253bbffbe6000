#pragma once

#include "references/value.h"

namespace kassay {

// Replaces up to half of the elements by integers that a uniform draw seldom hits: the limits, powers of two, and the
// neighbours of each. Where they do not all fit, each `turn` takes others.
void plant_notable_integers(Value& value, Integer low, Integer high, bool avoid_zero, int turn, std::uint64_t seed);

}  // namespace kassay
