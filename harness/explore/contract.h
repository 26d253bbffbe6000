#pragma once

#include "harness/explore/search_space.h"

// Finds the condition for `where` that keeps out the values at which a kernel fails.
namespace kassay {

// A variant that was run with one slot at another value.
struct Sample {
  Json params;
  bool failed = false;
};

// Values for the change's slot that tell one likely condition from another. Its own comes first.
std::vector<Json> values_to_sample(const SearchSpace& space, const Json& origin, const SlotChange& change);

// Conditions that no failed sample meets. Those that refuse the fewest of the others come first, and then the plainest.
std::vector<std::string> conditions_against(const SearchSpace& space, const Json& origin, const Slot& slot,
                                            const std::vector<Sample>& samples);

// False too if it cannot be worked out.
bool meets(const SearchSpace& space, const std::string& condition, const Json& params);

}  // namespace kassay
