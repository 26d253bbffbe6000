#pragma once

#include <cstdint>
#include <vector>

#include "harness/support/json.h"

namespace kassay {

// The worker's side of a request's `placements` and `space`: see docs/protocol.md.

// memory.ptx reads these as three words.
struct Piece {
  std::uint64_t position = 0;  // In the image.
  std::uint64_t address = 0;   // In the space.
  std::uint64_t bytes = 0;

  bool operator==(const Piece&) const = default;
};

struct Placement {
  std::vector<int> slots;
  Json shifts;  // By the name of each tensor.
  std::vector<Piece> pieces;
};

std::vector<Placement> placements_in(const Json& memory);
// Null if that launch runs on the image as it is.
const Placement* placement_for(const std::vector<Placement>& placements, int slot);

struct PageRange {
  std::uint64_t begin = 0;
  std::uint64_t bytes = 0;
};

// The pages that a space's `mapped` ranges touch.
std::vector<PageRange> pages_to_map(const Json& space, std::uint64_t page_bytes);

}  // namespace kassay
