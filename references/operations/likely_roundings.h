#pragma once

#include <cstdint>
#include <span>

namespace kassay {

// A shorter sum keeps its worst case, which is then about as tight.
inline constexpr std::int64_t kShortestLikelySum = 256;

// How many roundings of the sum of the terms' magnitudes cover a mean of them, if the order of addition does not
// depend on their values. `step` is the relative error of one addition. If the kernel `adds_exactly`, only a running
// mean rounds. It is never more than the worst case of one for each term. docs/bounds.md has the reasoning.
double likely_roundings(std::span<const double> terms, double step, bool adds_exactly = false);

}  // namespace kassay
