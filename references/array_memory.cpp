// Fresh pages cost more than the arithmetic on a large array, so large arrays get huge pages and are reused.
#include <malloc.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>
#include <map>
#include <mutex>
#include <new>
#include <system_error>

#include "references/array.h"

namespace kassay {
namespace {

constexpr std::size_t kHugePage = 2U << 20U;

std::size_t in_huge_pages(std::size_t bytes) { return (bytes + kHugePage - 1) / kHugePage * kHugePage; }

class IdleBlocks {
 public:
  static IdleBlocks& instance() {
    // Never destroyed, since a static array may outlive it.
    static auto* const kBlocks = new IdleBlocks;
    return *kBlocks;
  }

  // Null if there is none of this size. As many idle bytes are then freed, so that keeping them raises no peak.
  void* take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    if (auto found = blocks_.extract(bytes)) {
      return found.mapped();
    }
    free_some(bytes);
    return nullptr;
  }

  void keep(void* memory, std::size_t bytes) noexcept {
    try {
      const std::lock_guard lock(mutex_);
      blocks_.emplace(bytes, memory);
    } catch (const std::exception&) {
      std::free(memory);
    }
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    if (!blocks_.empty()) {
      free_some(SIZE_MAX);
      malloc_trim(0);  // Large work also leaves much in each thread's heap.
    }
  }

 private:
  void free_some(std::size_t bytes) {
    for (std::size_t freed = 0; freed < bytes && !blocks_.empty(); blocks_.erase(blocks_.begin())) {
      freed += blocks_.begin()->first;
      madvise(blocks_.begin()->second, blocks_.begin()->first, MADV_DONTNEED);  // malloc may keep up to 32 MB blocks.
      std::free(blocks_.begin()->second);
    }
  }

  std::mutex mutex_;
  std::multimap<std::size_t, void*> blocks_;
};

class BlocksInFiles {
 public:
  static BlocksInFiles& instance() {
    static auto* const kBlocks = new BlocksInFiles;
    return *kBlocks;
  }

  void add(void* memory, std::size_t bytes, int descriptor) {
    const std::lock_guard lock(mutex_);
    if (mmap(memory, bytes, PROT_READ, MAP_SHARED | MAP_FIXED, descriptor, 0) == MAP_FAILED) {
      throw std::system_error(errno, std::generic_category(), "cannot map a spilled array");
    }
    blocks_[memory] = bytes;
  }

  // Makes it plain memory again, if it was not. False if that failed, and it must not be reused.
  bool remove(void* memory) noexcept {
    const std::lock_guard lock(mutex_);
    const auto block = blocks_.extract(memory);
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    return !block || mmap(memory, block.mapped(), PROT_READ | PROT_WRITE, flags, -1, 0) != MAP_FAILED;
  }

  void release_pages() {
    const std::lock_guard lock(mutex_);
    for (const auto& [memory, bytes] : blocks_) {
      madvise(memory, bytes, MADV_DONTNEED);
    }
  }

 private:
  std::mutex mutex_;
  std::map<void*, std::size_t> blocks_;
};

void* allocate_large(std::size_t bytes) {
  if (void* reused = IdleBlocks::instance().take(bytes)) {
    return reused;
  }
  void* memory = std::aligned_alloc(kHugePage, bytes);
  if (memory != nullptr) {
    madvise(memory, bytes, MADV_HUGEPAGE);
  }
  return memory;
}

}  // namespace

void* allocate_array(std::size_t bytes) {
  void* memory = bytes < kSmallestLargeArray ? std::malloc(bytes) : allocate_large(in_huge_pages(bytes));
  if (memory == nullptr) {
    throw std::bad_alloc();
  }
  return memory;
}

void free_array(void* memory, std::size_t bytes) noexcept {
  if (bytes < kSmallestLargeArray) {
    std::free(memory);
  } else if (BlocksInFiles::instance().remove(memory)) {
    IdleBlocks::instance().keep(memory, in_huge_pages(bytes));
  }
}

void release_idle_arrays() { IdleBlocks::instance().clear(); }

void back_array_by_file(const void* memory, std::size_t bytes, int descriptor) {
  BlocksInFiles::instance().add(const_cast<void*>(memory), bytes, descriptor);
}

void release_pages_of_files() { BlocksInFiles::instance().release_pages(); }

}  // namespace kassay
