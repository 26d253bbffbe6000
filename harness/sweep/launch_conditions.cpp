#include "harness/sweep/launch_conditions.h"

namespace kassay {
namespace {

// A GPU's, and a multiple of any host's.
constexpr std::int64_t kLargestPage = 2 << 20;
constexpr std::int64_t kUnmappedBetweenBuffers = 8 << 20;
// As far back as a signed 32-bit index of 8-byte elements reaches.
constexpr std::int64_t kUnmappedBeforeSparseBuffer = std::int64_t{16} << 30;
constexpr std::int64_t kWidestMargin = 256 << 20;

// Gives each buffer a region of its own in a space of addresses, with nothing mapped between them.
class SpacePlan {
 public:
  // A buffer with no fence has `margin` mapped bytes on each side of its guard bands.
  SpacePlan(const ImageLayout& layout, std::int64_t margin) : layout_(layout), margin_(margin) {
    for (const Buffer& buffer : layout.buffers) {
      const std::int64_t begin = end_ + (buffer.sparse ? kUnmappedBeforeSparseBuffer : kUnmappedBetweenBuffers);
      const std::int64_t bytes = buffer.pieces.back().at + buffer.pieces.back().bytes - buffer.pieces.front().at;
      end_ = aligned_up(begin + bytes + 2 * margin + kBufferAlignment, kLargestPage);
      regions_.push_back({begin, end_});
    }
  }

  [[nodiscard]] Json space() const {
    Json mapped = Json::array();
    for (std::size_t i = 0; i < regions_.size(); ++i) {
      const Buffer& buffer = layout_.buffers[i];
      if (!buffer.sparse) {
        mapped.push_back({regions_[i].begin, regions_[i].end});
        continue;
      }
      const std::int64_t shift = unfenced_shift(i);
      for (const ImagePiece& piece : buffer.pieces) {
        mapped.push_back({piece.at + shift, piece.at + shift + piece.bytes});
      }
    }
    return {{"bytes", end_ + kUnmappedBetweenBuffers}, {"mapped", std::move(mapped)}};
  }

  [[nodiscard]] Json placement(const Fencing& fencing) const {
    Json placement{{"slots", Json::array()}, {"shifts", Json::object()}, {"pieces", Json::array()}};
    for (std::size_t i = 0; i < regions_.size(); ++i) {
      const Buffer& buffer = layout_.buffers[i];
      const bool fenced = fencing.only.value_or(buffer.name) == buffer.name;
      const std::int64_t end = aligned_up(buffer.end, fencing.alignment);
      std::vector<ImagePiece> pieces = buffer.pieces;
      std::int64_t shift = unfenced_shift(i);
      if (fencing.side == Fence::kAfter && fenced) {
        shift = regions_[i].end - end;
        pieces[0].bytes = end - pieces[0].at;
      } else if (fencing.side == Fence::kAfter) {
        shift -= end % kBufferAlignment;
      } else if (fencing.side == Fence::kBefore && fenced) {
        shift = regions_[i].begin - buffer.begin;
        const std::int64_t band = buffer.begin - pieces[0].at;
        pieces[0] = {buffer.begin, pieces[0].stored_at + band, pieces[0].bytes - band};
      }
      for (const ImagePiece& piece : pieces) {
        placement["pieces"].push_back({piece.stored_at, piece.at + shift, piece.bytes});
      }
      for (const auto& name : buffer.args) {
        placement["shifts"][name] = shift;
      }
    }
    return placement;
  }

 private:
  struct Region {
    std::int64_t begin;
    std::int64_t end;
  };

  [[nodiscard]] std::int64_t unfenced_shift(std::size_t buffer) const {
    return regions_[buffer].begin + margin_ + kBufferAlignment - layout_.buffers[buffer].pieces.front().at;
  }

  const ImageLayout& layout_;
  std::int64_t margin_;
  std::vector<Region> regions_;
  std::int64_t end_ = 0;
};

void describe_placements(const ImageLayout& layout, const std::vector<LaunchConditions>& launches, Json& memory) {
  // A stray read that stayed inside the image must stay on mapped pages where its buffer has no fence.
  const bool singles_out =
      std::ranges::any_of(launches, [](const LaunchConditions& launch) { return launch.fencing.only.has_value(); });
  const std::int64_t margin = std::min(aligned_up(layout.whole_bytes, kLargestPage), kWidestMargin);
  const SpacePlan plan(layout, singles_out ? margin : 0);
  std::vector<Fencing> described;
  for (std::size_t slot = 1; slot <= launches.size(); ++slot) {
    const Fencing& fencing = launches[slot - 1].fencing;
    if (fencing.side == Fence::kNone && !layout.is_sparse()) {
      continue;
    }
    const std::size_t place = std::ranges::find(described, fencing) - described.begin();
    if (place == described.size()) {
      described.push_back(fencing);
      memory["placements"].push_back(plan.placement(fencing));
    }
    memory["placements"][place]["slots"].push_back(slot);
  }
  if (!described.empty()) {
    memory["space"] = plan.space();
  }
}

}  // namespace

bool Fencing::misaligns(const ImageLayout& layout) const {
  return side == Fence::kAfter && std::ranges::any_of(layout.buffers, [this](const Buffer& buffer) {
           return aligned_up(buffer.end, alignment) % kBufferAlignment != 0;
         });
}

void describe_conditions(const ImageLayout& layout, const std::vector<LaunchConditions>& launches, Json& memory) {
  memory["contended"] = Json::array();
  for (std::size_t slot = 1; slot <= launches.size(); ++slot) {
    if (launches[slot - 1].contended) {
      memory["contended"].push_back(slot);
    }
    if (launches[slot - 1].late) {
      memory["late"].push_back(slot);
    }
  }
  if (layout.is_sparse()) {
    memory["sparse"] = true;
  }
  describe_placements(layout, launches, memory);
}

}  // namespace kassay
