// Fresh pages cost more than the arithmetic on a large array, so large arrays get huge pages and are reused.
#include <sys/mman.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <new>

#include "references/array.h"

namespace kassay {
namespace {

constexpr std::size_t kHugePage = 2U << 20U;
constexpr std::size_t kSmallestReused = 2 * kHugePage;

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
    free_some(SIZE_MAX);
  }

 private:
  void free_some(std::size_t bytes) {
    for (std::size_t freed = 0; freed < bytes && !blocks_.empty(); blocks_.erase(blocks_.begin())) {
      freed += blocks_.begin()->first;
      std::free(blocks_.begin()->second);
    }
  }

  std::mutex mutex_;
  std::multimap<std::size_t, void*> blocks_;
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
  void* memory = bytes < kSmallestReused ? std::malloc(bytes) : allocate_large(in_huge_pages(bytes));
  if (memory == nullptr) {
    throw std::bad_alloc();
  }
  return memory;
}

void free_array(void* memory, std::size_t bytes) noexcept {
  if (bytes < kSmallestReused) {
    std::free(memory);
  } else {
    IdleBlocks::instance().keep(memory, in_huge_pages(bytes));
  }
}

void release_idle_arrays() { IdleBlocks::instance().clear(); }

}  // namespace kassay
