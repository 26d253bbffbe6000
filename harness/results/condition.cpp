#include "harness/results/condition.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>

namespace kassay {
namespace {

using Points = std::vector<const Json*>;

constexpr std::size_t kMostAlternatives = 3;
constexpr std::size_t kMostListedValues = 8;
constexpr std::size_t kMostTriedPoints = 256;

struct AxisTest {
  std::string axis;
  std::vector<Json> values;

  [[nodiscard]] bool holds(const Json* point) const {
    const auto found = point->find(axis);
    return found != point->end() && std::ranges::find(values, *found) != values.end();
  }
};

using Conjunction = std::vector<AxisTest>;

// The smallest box round the points, in the axes on which they take few values.
Conjunction box_round(const Points& points) {
  Conjunction box;
  for (const auto& item : points.front()->items()) {
    AxisTest test{item.key(), {}};
    const bool listable = std::ranges::all_of(points, [&](const Json* point) {
      if (point->contains(test.axis) && !test.holds(point)) {
        test.values.push_back(point->at(test.axis));
      }
      return point->contains(test.axis) && test.values.size() <= kMostListedValues;
    });
    if (listable) {
      box.push_back(std::move(test));
    }
  }
  return box;
}

bool all_hold(std::span<const AxisTest> tests, const Json* point) {
  return std::ranges::all_of(tests, [&](const AxisTest& test) { return test.holds(point); });
}

// Few of the box's tests that still keep out every point of `outside`, by their positions.
std::optional<std::set<std::size_t>> fewest_tests(const Conjunction& box, Points outside) {
  std::set<std::size_t> chosen;
  while (!outside.empty()) {
    std::size_t best = 0;
    std::ptrdiff_t fewest_left = std::ssize(outside);
    for (std::size_t i = 0; i < box.size(); ++i) {
      const auto left = std::ranges::count_if(outside, [&](const Json* point) { return box[i].holds(point); });
      if (left < fewest_left) {
        best = i;
        fewest_left = left;
      }
    }
    if (fewest_left == std::ssize(outside)) {
      return std::nullopt;
    }
    chosen.insert(best);
    std::erase_if(outside, [&](const Json* point) { return !box[best].holds(point); });
  }
  return chosen;
}

// Whether `box[other]` would do as well as one of the chosen tests, as when two axes move together.
bool could_replace_one(const Conjunction& box, const std::set<std::size_t>& chosen, std::size_t other,
                       const Points& outside) {
  return std::ranges::any_of(chosen, [&](std::size_t replaced) {
    Conjunction tests{box[other]};
    for (const auto index : chosen) {
      if (index != replaced) {
        tests.push_back(box[index]);
      }
    }
    const auto gets_in = [&](const Json* point) { return all_hold(tests, point); };
    const auto gets_past_rest = [&](const Json* point) { return all_hold(std::span(tests).subspan(1), point); };
    return std::ranges::any_of(outside, gets_past_rest) && std::ranges::none_of(outside, gets_in);
  });
}

// Where the points cannot tell which of two axes matters, it names both.
std::optional<Conjunction> separate(const Conjunction& box, const Points& outside) {
  const auto chosen = fewest_tests(box, outside);
  if (!chosen) {
    return std::nullopt;
  }
  Conjunction tests;
  for (std::size_t i = 0; i < box.size(); ++i) {
    if (chosen->contains(i) || could_replace_one(box, *chosen, i, outside)) {
      tests.push_back(box[i]);
    }
  }
  return tests;
}

// Grows a box from the first point for as long as it keeps `outside` out.
std::optional<Conjunction> largest_alternative(const Points& inside, const Points& outside) {
  if (auto whole = separate(box_round(inside), outside)) {
    return whole;
  }
  Points taken{inside.front()};
  Conjunction box = box_round(taken);
  for (std::size_t i = 1; i < std::min(inside.size(), kMostTriedPoints); ++i) {
    if (all_hold(box, inside[i])) {
      continue;
    }
    taken.push_back(inside[i]);
    Conjunction grown = box_round(taken);
    if (std::ranges::any_of(outside, [&](const Json* point) { return all_hold(grown, point); })) {
      taken.pop_back();
    } else {
      box = std::move(grown);
    }
  }
  return separate(box, outside);
}

std::string describe_conjunction(const Conjunction& tests) {
  std::vector<std::string> parts;
  for (const auto& test : tests) {
    std::vector<std::string> values;
    std::ranges::transform(test.values, std::back_inserter(values), plain_text);
    parts.push_back(values.size() == 1 ? fmt::format("{} = {}", test.axis, values[0])
                                       : fmt::format("{} in {{{}}}", test.axis, fmt::join(values, ", ")));
  }
  return fmt::format("{}", fmt::join(parts, " and "));
}

}  // namespace

std::optional<std::string> infer_condition(const Points& inside, const Points& outside) {
  std::vector<std::string> alternatives;
  for (Points left = inside; !left.empty();) {
    const auto tests = largest_alternative(left, outside);
    if (!tests || alternatives.size() == kMostAlternatives) {
      return std::nullopt;
    }
    alternatives.push_back(describe_conjunction(*tests));
    std::erase_if(left, [&](const Json* point) { return all_hold(*tests, point); });
  }
  return fmt::format("{}", fmt::join(alternatives, ", or when "));
}

}  // namespace kassay
