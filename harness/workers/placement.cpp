#include "harness/workers/placement.h"

#include <algorithm>

namespace kassay {

std::vector<Placement> placements_in(const Json& memory) {
  std::vector<Placement> placements;
  if (!memory.contains("placements")) {
    return placements;
  }
  for (const auto& given : memory["placements"]) {
    Placement placement{given.at("slots").get<std::vector<int>>(), given.at("shifts")};
    for (const auto& piece : given.at("pieces")) {
      placement.pieces.push_back(
          {piece.at(0).get<std::uint64_t>(), piece.at(1).get<std::uint64_t>(), piece.at(2).get<std::uint64_t>()});
    }
    placements.push_back(std::move(placement));
  }
  return placements;
}

const Placement* placement_for(const std::vector<Placement>& placements, int slot) {
  const auto found = std::ranges::find_if(
      placements, [slot](const Placement& placement) { return std::ranges::count(placement.slots, slot) > 0; });
  return found == placements.end() ? nullptr : &*found;
}

std::vector<PageRange> pages_to_map(const Json& space, std::uint64_t page_bytes) {
  std::vector<PageRange> ranges;
  for (const auto& range : space.at("mapped")) {
    const std::uint64_t begin = range.at(0).get<std::uint64_t>() / page_bytes * page_bytes;
    const std::uint64_t end = (range.at(1).get<std::uint64_t>() + page_bytes - 1) / page_bytes * page_bytes;
    if (!ranges.empty() && begin <= ranges.back().begin + ranges.back().bytes) {
      ranges.back().bytes = end - ranges.back().begin;
    } else {
      ranges.push_back({begin, end - begin});
    }
  }
  return ranges;
}

}  // namespace kassay
