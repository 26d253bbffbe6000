#include "harness/repro/shrink.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

namespace kassay {
namespace {

using Pointer = Json::json_pointer;
using Candidates = std::vector<Candidate>;

template <typename T>
class BatchSearch {
 public:
  BatchSearch(const ShrinkTest<T>& test, std::size_t batch) : test_(test), batch_(std::max<std::size_t>(batch, 1)) {}

  // The first that shows the fault. `refuse` is told of each that does not.
  template <typename Refuse>
  std::optional<T> first_failing(const std::vector<T>& candidates, const Refuse& refuse) {
    for (std::size_t begin = 0; begin < candidates.size() && !out_of_time_; begin += batch_) {
      const std::vector<T> chunk(candidates.begin() + begin,
                                 candidates.begin() + std::min(begin + batch_, candidates.size()));
      const auto answers = test_(chunk);
      out_of_time_ = !answers;
      for (std::size_t i = 0; answers && i < chunk.size(); ++i) {
        if (answers->at(i)) {
          return chunk[i];
        }
        refuse(chunk[i]);
      }
    }
    return std::nullopt;
  }

 private:
  const ShrinkTest<T>& test_;
  std::size_t batch_;
  bool out_of_time_ = false;
};

// The places of the integers in an axis, which may be a list of them.
std::vector<Pointer> integers_of(const Json& params, const std::string& axis) {
  std::vector<Pointer> places;
  const Json leaves = Json::object({{axis, params.at(axis)}}).flatten();
  for (const auto& leaf : leaves.items()) {
    if (leaf.value().is_number_integer() && std::abs(leaf.value().get<double>()) < 0x1p62) {
      places.emplace_back(leaf.key());
    }
  }
  return places;
}

std::int64_t magnitude_at(const Json& params, const Pointer& place) {
  return std::abs(params.at(place).get<std::int64_t>());
}

Candidate with_magnitude(Candidate candidate, const Pointer& place, std::int64_t magnitude) {
  Json& value = candidate.params.at(place);
  value = value.get<std::int64_t>() < 0 ? -magnitude : magnitude;
  return candidate;
}

// Powers of two reach the scale of the fault, and steps down from the present size then close in on its edge.
std::set<std::int64_t> sizes_below(std::int64_t size, AllowedSizes allowed) {
  std::set<std::int64_t> sizes;
  for (std::int64_t power = 1; power < size && allowed != AllowedSizes::kListed; power *= 2) {
    sizes.insert(power);
    if (allowed == AllowedSizes::kAnySize) {
      sizes.insert({size - power, std::min(power + 1, size - 1)});
    }
  }
  return sizes;
}

bool is_no_larger(const Json& params, const Json& than, const std::string& axis) {
  Json same = params;
  for (const auto& place : integers_of(params, axis)) {
    if (!than.contains(place) || !than.at(place).is_number_integer() ||
        magnitude_at(params, place) > magnitude_at(than, place)) {
      return false;
    }
    // A change of sign alone is no progress, and could go back and forth.
    if (magnitude_at(params, place) < magnitude_at(than, place)) {
      same.at(place) = than.at(place);
    }
  }
  return same.at(axis) == than.at(axis);
}

Candidates listed_points(const Candidate& from, const ShrinkSpace& space) {
  Candidates smaller;
  for (const auto& point : space.listed) {
    Candidate candidate = from;
    bool usable = true;
    for (const auto& item : point.items()) {
      const bool is_free = std::ranges::any_of(space.axes, [&](const auto& axis) { return axis.first == item.key(); });
      if (is_free) {
        candidate.params[item.key()] = item.value();
        usable = usable && is_no_larger(candidate.params, from.params, item.key());
      }
    }
    if (usable && candidate.params != from.params) {
      smaller.push_back(std::move(candidate));
    }
  }
  return smaller;
}

Candidates without_flags(const Candidate& from, const ShrinkSpace& space) {
  Candidates smaller{from};
  for (const auto flag : space.flags) {
    smaller.front().dropped_flags.insert(flag);
    smaller.push_back(from);
    smaller.back().dropped_flags.insert(flag);
  }
  std::erase_if(smaller, [&](const Candidate& candidate) { return candidate.dropped_flags == from.dropped_flags; });
  return smaller;
}

Candidates one_smaller(const Candidate& from, const Pointer& place, AllowedSizes allowed) {
  Candidates smaller;
  for (const auto size : sizes_below(magnitude_at(from.params, place), allowed)) {
    smaller.push_back(with_magnitude(from, place, size));
  }
  return smaller;
}

// For sizes that are tied to each other, as a tile is to its threads.
Candidates pairs_halved(const Candidate& from, const std::vector<std::pair<Pointer, AllowedSizes>>& places) {
  std::vector<Pointer> even;
  for (const auto& [place, allowed] : places) {
    const auto size = magnitude_at(from.params, place);
    if (allowed != AllowedSizes::kListed && size > 0 && size % 2 == 0) {
      even.push_back(place);
    }
  }
  const auto halved = [&](const Candidate& candidate, const Pointer& place) {
    return with_magnitude(candidate, place, magnitude_at(from.params, place) / 2);
  };
  Candidates smaller;
  for (std::size_t i = 0; i < even.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      smaller.push_back(halved(halved(from, even[i]), even[j]));
    }
  }
  return smaller;
}

// Halves, rounding up, and ends after 1.
std::size_t next_width(std::size_t width) { return width == 1 ? 0 : (width + 1) / 2; }

}  // namespace

Candidate shrink(Candidate start, const ShrinkSpace& space, const ShrinkTest<Candidate>& test) {
  BatchSearch<Candidate> search(test, space.batch);
  const auto key_of = [](const Candidate& candidate) {
    return std::pair(dump_json(candidate.params), candidate.dropped_flags);
  };
  std::set<decltype(key_of(start))> refused;
  const auto step = [&](Candidates smaller) {
    std::set<decltype(key_of(start))> seen;
    std::erase_if(smaller, [&](const Candidate& candidate) {
      const auto key = key_of(candidate);
      return refused.contains(key) || !seen.insert(key).second || (space.allows && !space.allows(candidate));
    });
    auto found = search.first_failing(smaller, [&](const Candidate& candidate) { refused.insert(key_of(candidate)); });
    if (found) {
      start = *found;
    }
    return found.has_value();
  };

  std::vector<std::pair<Pointer, AllowedSizes>> places;
  for (const auto& [axis, allowed] : space.axes) {
    for (const auto& place : integers_of(start.params, axis)) {
      places.emplace_back(place, allowed);
    }
  }
  for (bool progress = true; progress;) {
    progress = step(listed_points(start, space));
    for (const auto& [place, allowed] : places) {
      progress = step(one_smaller(start, place, allowed)) || progress;
    }
    progress = step(without_flags(start, space)) || progress;
    progress = progress || step(pairs_halved(start, places));
  }
  return start;
}

std::vector<bool> shrink_values(std::size_t count, std::size_t batch, const ShrinkTest<std::vector<bool>>& test) {
  BatchSearch<std::vector<bool>> search(test, batch);
  std::vector<bool> kept(count, true);
  for (std::size_t width = count; width > 0; width = next_width(width)) {
    for (std::size_t next = 0; next < count;) {
      std::vector<std::vector<bool>> simpler;
      std::vector<std::size_t> ends;
      for (auto begin = next; begin < count; begin += width) {
        auto candidate = kept;
        const auto end = std::min(begin + width, count);
        std::fill(candidate.begin() + begin, candidate.begin() + end, false);
        if (candidate != kept) {
          simpler.push_back(std::move(candidate));
          ends.push_back(end);
        }
      }
      std::size_t refusals = 0;
      const auto found = search.first_failing(simpler, [&](const auto& /*candidate*/) { ++refusals; });
      kept = found.value_or(kept);
      next = found ? ends.at(refusals) : count;
    }
  }
  return kept;
}

}  // namespace kassay
