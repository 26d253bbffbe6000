#pragma once

#include "harness/inputs/draw.h"

namespace kassay {

// Replaces up to half of the elements by integers that a uniform draw seldom hits: the limits, powers of two, and the
// neighbours of each. Where they do not all fit, each `turn` takes others.
void plant_notable_integers(Value& value, Integer low, Integer high, bool avoid_zero, int turn, std::uint64_t seed);

// For args of one shape that are too small for a draw to hold them all. With several args, these also put each of the
// limits, 0, 1 and -1 at the same place as each of another's.
std::vector<TensorEdit> remaining_notable_integers(const std::vector<const Arg*>& args, const Draw& draw,
                                                   std::uint64_t seed);

}  // namespace kassay
