#include "harness/workers/host_space.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness/support/files.h"

namespace kassay {
namespace {

// Linux allows a process 65,530 mappings, and each range makes two.
constexpr std::size_t kMostHostRanges = 16384;

}  // namespace

HostSpace::HostSpace(Json space) : space_(std::move(space)) {
  const std::size_t bytes = space_.at("bytes");
  void* memory = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) {
    throw_errno(fmt::format("cannot reserve {} bytes of addresses", bytes));
  }
  memory_ = {static_cast<std::byte*>(memory), [bytes](std::byte* start) { munmap(start, bytes); }};
  // Only the pages that are touched should cost anything.
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  std::uint64_t page_bytes = sysconf(_SC_PAGESIZE);
  std::vector<PageRange> ranges = pages_to_map(space_, page_bytes);
  while (ranges.size() > kMostHostRanges) {
    page_bytes *= 2;
    ranges = pages_to_map(space_, page_bytes);
  }
  for (const PageRange& range : ranges) {
    if (mprotect(data() + range.begin, std::min(range.bytes, bytes - range.begin), PROT_READ | PROT_WRITE) != 0) {
      throw_errno(fmt::format("cannot map {} bytes", range.bytes));
    }
  }
}

}  // namespace kassay
