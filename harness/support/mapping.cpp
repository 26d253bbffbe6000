#include "harness/support/mapping.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>

namespace kassay {
namespace {

constexpr std::size_t kFenceBytes = 1U << 20U;

std::shared_ptr<std::byte> map_memory(std::size_t bytes, int protection, int flags, int descriptor) {
  void* memory = mmap(nullptr, bytes, protection, flags, descriptor, 0);
  if (memory == MAP_FAILED) {
    throw_errno(fmt::format("cannot map {} bytes", bytes));
  }
  return {static_cast<std::byte*>(memory), [bytes](std::byte* start) { munmap(start, bytes); }};
}

}  // namespace

Mapping::Mapping(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (!file) {
    throw_errno("cannot open " + path);
  }
  size_ = lseek(file.get(), 0, SEEK_END);
  memory_ = map_memory(size_, PROT_READ | PROT_WRITE, MAP_SHARED, file.get());
}

Mapping Mapping::fenced(std::size_t bytes) {
  const auto whole = map_memory(bytes + 2 * kFenceBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  Mapping mapping;
  mapping.memory_ = {whole, whole.get() + kFenceBytes};
  mapping.size_ = bytes;
  if (mprotect(mapping.data(), bytes, PROT_READ | PROT_WRITE) != 0) {
    throw_errno(fmt::format("cannot allocate {} bytes", bytes));
  }
  return mapping;
}

std::byte* SharedMemory::reserve(std::size_t bytes) {
  if (bytes > size()) {
    // Workers pin this memory for the GPU, which is slow, so small ones grow in few steps.
    const std::size_t rounded = bytes < 64U << 20U ? std::bit_ceil(std::max(bytes, kFenceBytes)) : bytes;
    mapping_ = {};
    file_ = Descriptor(memfd_create("kassay", MFD_CLOEXEC));
    if (!file_ || ftruncate(file_.get(), static_cast<off_t>(rounded)) != 0) {
      throw_errno(fmt::format("cannot make {} bytes of shared memory", rounded));
    }
    mapping_ = Mapping(path());
  }
  return data();
}

std::string SharedMemory::path() const { return fmt::format("/proc/{}/fd/{}", getpid(), file_.get()); }

}  // namespace kassay
