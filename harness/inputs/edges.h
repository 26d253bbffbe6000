#pragma once

#include <functional>

#include "references/value.h"

namespace kassay {

// A kernel that loses elements mostly loses those at the ends of an axis or of a tile. These make such elements decide
// a result, whichever axes the kernel reduces.

// The places in a line of two or more elements that are edges, each once, the ends first.
std::vector<std::int64_t> edges_of_line(std::int64_t length, std::uint64_t seed);

// Puts a spike of each sign in lines along every axis, and in the whole. `fitted` makes a value fit the tensor.
void plant_spikes(Value& value, std::uint64_t seed, const std::function<double(double)>& fitted);

// Moves the largest and the least element of such lines to the edges, and lets nothing tie with them. The values stay
// those that were drawn. Each `turn` takes other edges.
void move_extremes_to_edges(Value& value, int turn, std::uint64_t seed);

}  // namespace kassay
