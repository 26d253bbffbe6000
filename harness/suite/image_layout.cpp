#include "harness/suite/image_layout.h"

#include <fmt/format.h>

#include "harness/suite/invocation.h"

namespace kassay {
namespace {

constexpr std::int64_t kSmallestGuard = 4096;
constexpr std::int64_t kLargestGuard = 1 << 20;
// A buffer is sparse only if that saves so much, since what is stored is also checked.
constexpr std::int64_t kLeastSavedBytes = 64 << 20;
constexpr std::int64_t kLongestStoredGap = 4096;
constexpr std::int64_t kGuardOfRun = 256;
// Each piece is named in every launch request.
constexpr std::int64_t kMostRuns = 1 << 17;

struct Stretch {
  std::int64_t begin;
  std::int64_t end;
};

// At least two rows, so that a row too many lands in it.
std::int64_t guard_of(const Arg& owner) {
  const std::int64_t row = owner.shape.size() > 1 ? std::min(owner.strides[owner.shape.size() - 2], kLargestGuard) : 0;
  return std::clamp(2 * row * bytes_of(owner.dtype), kSmallestGuard, kLargestGuard);
}

// A kernel that is told of padded rows may count on the last one's padding too.
std::int64_t padded_span(const Arg& arg) {
  std::int64_t bytes = arg.span_bytes();
  for (std::size_t axis = 0; axis < arg.shape.size() && !arg.is_dense(); ++axis) {
    if (arg.shape[axis] > 1 || arg.strides[axis] < kLargestGuard) {
      bytes = std::max(bytes, arg.shape[axis] * arg.strides[axis] * bytes_of(arg.dtype));
    }
  }
  return bytes;
}

// The stretches that hold a tensor's elements, parted wherever a gap is long.
std::vector<Stretch> runs_of(const Arg& arg) {
  if (arg.span_bytes() == 0) {
    return {{arg.at, arg.at}};
  }
  std::vector<std::pair<std::int64_t, std::int64_t>> steps;
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < arg.shape.size(); ++axis) {
    if (arg.shape[axis] > 1) {
      steps.emplace_back(arg.strides[axis] * bytes_of(arg.dtype), arg.shape[axis]);
      count *= arg.shape[axis];
    }
  }
  std::ranges::sort(steps);
  std::vector<Stretch> runs{{arg.at, arg.at + bytes_of(arg.dtype)}};
  for (const auto& [stride, size] : steps) {
    const bool is_near = stride <= runs[0].end - runs[0].begin + kLongestStoredGap;
    if (runs.size() == 1 && (is_near || count > kMostRuns)) {
      runs[0].end += (size - 1) * stride;
      count /= size;
      continue;
    }
    const std::size_t inner = runs.size();
    for (std::size_t i = inner; i < inner * size; ++i) {
      runs.push_back({runs[i - inner].begin + stride, runs[i - inner].end + stride});
    }
  }
  return runs;
}

// The parts of `whole` that are near an element or at its end, where the last guard band is.
std::vector<Stretch> stretches_worth_storing(const std::vector<Arg*>& members, const Stretch& whole,
                                             std::int64_t guard) {
  std::vector<Stretch> wanted{{whole.begin, whole.begin + guard}, {whole.end - guard, whole.end}};
  for (const Arg* arg : members) {
    wanted.push_back({arg->at - guard, arg->at});
    for (const Stretch& run : runs_of(arg->stored())) {
      wanted.push_back({run.begin - kGuardOfRun, run.end + kGuardOfRun});
    }
  }
  std::ranges::sort(wanted, {}, &Stretch::begin);
  std::vector<Stretch> merged;
  for (const Stretch& stretch : wanted) {
    const std::int64_t begin = std::max(stretch.begin / kBufferAlignment * kBufferAlignment, whole.begin);
    const std::int64_t end = std::min(aligned_up(stretch.end, kBufferAlignment), whole.end);
    if (!merged.empty() && begin <= merged.back().end) {
      merged.back().end = std::max(merged.back().end, end);
    } else {
      merged.push_back({begin, end});
    }
  }
  return merged;
}

class ImagePlanner {
 public:
  explicit ImagePlanner(Invocation& invocation) : invocation_(invocation) {}

  void lay_out() {
    std::vector<const Arg*> owners;
    for (const auto& arg : invocation_.args) {
      if (arg.is_in_image() && arg.spec->alias.empty()) {
        owners.push_back(&arg);
      }
    }
    for (const Arg* owner : owners) {
      add_buffer(*owner, owner == owners.back());
    }
    invocation_.layout = layout_;
    invocation_.image_bytes = stored_bytes_;
    for (auto& arg : invocation_.args) {
      if (arg.is_in_image() && arg.at == 0) {
        arg.spec->place.fail(fmt::format("'{}' is an alias of an arg that is absent", arg.name()));
      }
      if (layout_->is_sparse()) {
        arg.sparse_layout = layout_;
      }
    }
  }

 private:
  // Bundles name a DSL's binaries by each `at`, so these must not change.
  void add_buffer(const Arg& owner, bool is_last) {
    const std::int64_t guard = guard_of(owner);
    const std::int64_t start = aligned_up(end_ + guard, kBufferAlignment);
    Buffer buffer{.name = owner.name(), .begin = std::numeric_limits<std::int64_t>::max()};
    std::vector<Arg*> members;
    for (auto& arg : invocation_.args) {
      if (arg.is_in_image() && (&arg == &owner || arg.spec->alias == owner.name())) {
        arg.at = start + arg.offset * bits_of(arg.dtype) / 8;
        end_ = std::max(end_, arg.at + arg.span_bytes() + guard);
        buffer.begin = std::min(buffer.begin, arg.at / kBufferAlignment * kBufferAlignment);
        buffer.end = std::max(buffer.end, arg.at + padded_span(arg.stored()));
        buffer.args.push_back(arg.name());
        members.push_back(&arg);
      }
    }
    const Stretch whole{layout_->whole_bytes, aligned_up(end_, is_last ? kSmallestGuard : kBufferAlignment)};
    buffer.end = std::min(buffer.end, whole.end);
    layout_->whole_bytes = whole.end;
    store(buffer, members, whole, guard);
    layout_->buffers.push_back(std::move(buffer));
  }

  void store(Buffer& buffer, const std::vector<Arg*>& members, const Stretch& whole, std::int64_t guard) {
    std::vector<Stretch> stored{whole};
    std::int64_t bytes = whole.end - whole.begin;
    if (bytes > kLeastSavedBytes) {
      std::vector<Stretch> parts = stretches_worth_storing(members, whole, std::min(guard, 16 * kSmallestGuard));
      std::int64_t in_parts = 0;
      for (const Stretch& part : parts) {
        in_parts += part.end - part.begin;
      }
      buffer.sparse = bytes - in_parts >= std::max(kLeastSavedBytes, in_parts);
      if (buffer.sparse) {
        stored = std::move(parts);
        bytes = in_parts;
      }
    }
    if (bytes > kMostTensorBytes + 3 * kLargestGuard) {
      members[0]->spec->place.fail(
          fmt::format("'{}' is past the limit of {} GiB for one tensor", buffer.name, kMostTensorBytes >> 30));
    }
    for (const Stretch& stretch : stored) {
      buffer.pieces.push_back({stretch.begin, stored_bytes_, stretch.end - stretch.begin});
      stored_bytes_ += stretch.end - stretch.begin;
    }
  }

  Invocation& invocation_;
  std::shared_ptr<ImageLayout> layout_ = std::make_shared<ImageLayout>();
  std::int64_t end_ = 0;  // Of the last guard band.
  std::int64_t stored_bytes_ = 0;
};

const ImagePiece& piece_holding(const ImageLayout& layout, std::int64_t position, std::int64_t ImagePiece::* start) {
  const auto first_start = [start](const Buffer& buffer) { return buffer.pieces.front().*start; };
  const Buffer& buffer = *std::prev(std::ranges::upper_bound(layout.buffers, position, {}, first_start));
  return *std::prev(std::ranges::upper_bound(buffer.pieces, position, {}, start));
}

}  // namespace

bool ImageLayout::is_sparse() const { return std::ranges::any_of(buffers, &Buffer::sparse); }

std::int64_t ImageLayout::stored_position(std::int64_t at) const {
  const ImagePiece& piece = piece_holding(*this, at, &ImagePiece::at);
  return piece.stored_at + at - piece.at;
}

std::int64_t ImageLayout::whole_position(std::int64_t stored_at) const {
  const ImagePiece& piece = piece_holding(*this, stored_at, &ImagePiece::stored_at);
  return piece.at + stored_at - piece.stored_at;
}

void lay_out_image(Invocation& invocation) { ImagePlanner(invocation).lay_out(); }

}  // namespace kassay
