#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/support/json.h"

namespace kassay {

// Asks, for several candidates at once, whether each still shows the fault. Nothing means that time is up.
template <typename T>
using ShrinkTest = std::function<std::optional<std::vector<bool>>(const std::vector<T>&)>;

struct Candidate {
  Json params = Json::object();
  std::set<std::size_t> dropped_flags;
};

// How far the integers of an axis may stray from the values that the suite lists.
enum class AllowedSizes { kListed, kPowersOfTwo, kAnySize };

struct ShrinkSpace {
  std::vector<std::pair<std::string, AllowedSizes>> axes;  // Any other axis keeps its value.
  std::vector<Json> listed;                                // Objects of axis values that belong together.
  std::vector<std::size_t> flags;                          // Those that may be dropped.
  std::function<bool(const Candidate&)> allows;            // Cheap; what it refuses is never tested.
  std::size_t batch = 4;
};

// A candidate that the test accepted, or `start`. Unless time ran out, no single step makes it smaller.
Candidate shrink(Candidate start, const ShrinkSpace& space, const ShrinkTest<Candidate>& test);

// Which of `count` input values must stay as they are. The test is given, for each value, whether it is kept.
std::vector<bool> shrink_values(std::size_t count, std::size_t batch, const ShrinkTest<std::vector<bool>>& test);

}  // namespace kassay
