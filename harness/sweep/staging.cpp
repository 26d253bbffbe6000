#include "harness/sweep/staging.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>

namespace kassay {
namespace {

// Its slot for a result, and the worker's own copy. The first slot's gaps cost as much once they are read.
constexpr std::int64_t kCopiesOfWholeImage = 3;

// Launches on whole images, one at a time, and moves the pieces of each result to the request's own slots.
Reply launch_on_whole_image(const ImageLayout& layout, const Launcher& launcher, Json request) {
  if (kCopiesOfWholeImage * layout.whole_bytes > sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) {
    return {.body = status_reply("unsupported", fmt::format("its tensors span {} GiB, and this adapter cannot map them "
                                                            "sparsely",
                                                            layout.whole_bytes >> 30))};
  }
  // The sweep's budget of memory knows only the stored size.
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  const Mapping stored(request["memory"].at("path").get<std::string>());
  const std::size_t stored_bytes = request["memory"].at("image_bytes");
  const std::size_t launches = request["memory"].at("launches");
  SharedMemory stage;
  std::byte* before = stage.reserve(2 * layout.whole_bytes);
  std::byte* after = before + layout.whole_bytes;
  request["memory"] = {{"path", stage.path()}, {"image_bytes", layout.whole_bytes}, {"launches", 1}};
  Reply reply;
  for (std::size_t slot = 1; slot <= launches; ++slot) {
    for (const Buffer& buffer : layout.buffers) {
      for (const ImagePiece& piece : buffer.pieces) {
        std::memcpy(before + piece.at, stored.data() + piece.stored_at, piece.bytes);
      }
    }
    after[0] = ~before[0];
    reply = launcher(request);
    if (!reply.ok()) {
      return reply;
    }
    std::int64_t gap = 0;
    for (const Buffer& buffer : layout.buffers) {
      for (const ImagePiece& piece : buffer.pieces) {
        std::memcpy(stored.data() + slot * stored_bytes + piece.stored_at, after + piece.at, piece.bytes);
        if (std::memcmp(before + gap, after + gap, piece.at - gap) != 0) {
          reply.body["violations"].push_back(
              {{"arg", buffer.name}, {"what", "guard band overwritten"}, {"detail", "in a gap between its elements"}});
        }
        gap = piece.at + piece.bytes;
      }
    }
  }
  return reply;
}

}  // namespace

StagedCase::StagedCase(const Invocation& invocation, const TestCase& test_case,
                       const std::vector<LaunchConditions>& launches, std::optional<std::uint32_t> shared_fill,
                       SharedMemory& stage)
    : bytes_(test_case.image.size()), launches_(launches.size()), slots_(stage.reserve((launches_ + 1) * bytes_)) {
  copy_bytes(slots_, test_case.image.data(), bytes_);
  // A slot that a worker fails to fill must not pass for what an earlier variant left in it.
  for (std::size_t slot = 1; slot <= launches_; ++slot) {
    slots_[slot * bytes_] = ~test_case.image[0];
  }
  memory_ = {{"path", stage.path()}, {"image_bytes", bytes_}, {"launches", launches_}};
  describe_conditions(*invocation.layout, launches, memory_);
  if (shared_fill) {
    memory_["shared_fill"] = *shared_fill;
  }
}

std::size_t StagedCase::failed_launch() const {
  std::size_t launch = 0;
  while (launch + 1 < launches_ && *result(launch) != ~slots_[0]) {
    ++launch;
  }
  return launch;
}

Launcher with_sparse_fallback(const Invocation& invocation, const Launcher& launcher) {
  return [&invocation, &launcher, places = std::optional<bool>()](Json request) mutable {
    if (!places) {
      // A worker that does not know `placements` would take `at` for a position in the stored image.
      const Json& memory = request.at("memory");
      const Json no_launches{{"path", memory.at("path")}, {"image_bytes", memory.at("image_bytes")}, {"launches", 0}};
      Reply reply = launcher({{"op", "launch"}, {"memory", no_launches}});
      if (!reply.ok()) {
        return reply;
      }
      places = reply.body.value("placed", Json()) == true;
    }
    return *places ? launcher(std::move(request))
                   : launch_on_whole_image(*invocation.layout, launcher, std::move(request));
  };
}

}  // namespace kassay
