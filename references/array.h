#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

namespace kassay {

// Large blocks are kept for reuse, within the most memory that was ever in use at once.
void* allocate_array(std::size_t bytes);
void free_array(void* memory, std::size_t bytes) noexcept;
void release_idle_arrays();

inline constexpr std::size_t kSmallestLargeArray = 4U << 20U;
// Until it is freed, a large array is read from a file that has its contents, and cannot be written.
void back_array_by_file(const void* memory, std::size_t bytes, int descriptor);
// Gives back the memory that reading such arrays has taken. They can still be read, by any thread and at any time.
void release_pages_of_files();

// Leaves new elements uninitialised, so that the threads that fill a large array are the first to touch it.
template <typename T>
struct ArrayAllocator {
  using value_type = T;

  ArrayAllocator() = default;
  template <typename U>
  explicit ArrayAllocator(const ArrayAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_array(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) noexcept { free_array(memory, count * sizeof(T)); }
  void construct(T* /*place*/) noexcept {}
  template <typename U>
  void construct(T* place, U&& value) noexcept {
    *place = std::forward<U>(value);
  }
  bool operator==(const ArrayAllocator&) const = default;
};

template <typename T>
using Array = std::vector<T, ArrayAllocator<T>>;

// How many threads one large operation may use. The default is all the cores.
void set_reference_threads(int threads);
int reference_threads();

// Calls `body(begin, end)` over [0, count), on several threads if each would get at least `grain`.
void in_ranges(std::int64_t count, std::int64_t grain, const std::function<void(std::int64_t, std::int64_t)>& body);

// While one exists, this thread's loops stay on it.
class SerialSection {
 public:
  SerialSection();
  SerialSection(const SerialSection&) = delete;
  SerialSection& operator=(const SerialSection&) = delete;
  ~SerialSection();
};

inline constexpr std::int64_t kElementsPerThread = 1 << 18;

inline constexpr std::int64_t kBytesPerThread = 1 << 23;

// As memcpy and memcmp, on several threads.
void copy_bytes(void* to, const void* from, std::size_t bytes);
bool same_bytes(const void* a, const void* b, std::size_t bytes);

template <typename Body>
void for_each_index(std::int64_t count, const Body& body, std::int64_t grain = kElementsPerThread) {
  // Left to itself, g++ inlines little into these loops, and the calls cost more than the arithmetic.
  const auto range = [&](std::int64_t begin, std::int64_t end) __attribute__((flatten, noinline)) {
    for (auto i = begin; i < end; ++i) {
      body(i);
    }
  };
  if (count < 2 * grain) {
    range(0, count);
  } else {
    in_ranges(count, grain, range);
  }
}

}  // namespace kassay
