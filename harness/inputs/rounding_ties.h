#pragma once

#include "harness/inputs/draw.h"

namespace kassay {

// Its numbers are 1 apart, as far as ties are drawn.
inline constexpr Format kWholeNumbers{.digits = 4, .min_exponent = 3, .largest = 15};

bool can_hold_ties(const Arg& arg, const Format& format);

// Fills the args that can hold them with values that lie halfway between two of the format's, and with the neighbours
// of those, which show a second rounding.
TensorEdit ties_of(const Format& format, std::uint64_t seed);

}  // namespace kassay
