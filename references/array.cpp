#include "references/array.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>
#include <new>
#include <thread>

namespace kassay {
namespace {

constexpr std::size_t kHugePage = 2U << 20U;

std::atomic<int> chosen_threads{0};
thread_local int serial_sections = 0;

}  // namespace

void* allocate_array(std::size_t bytes) {
  // Page faults on small pages cost more than the arithmetic on a large array.
  const bool huge = bytes >= 16 * kHugePage;
  void* memory = huge ? std::aligned_alloc(kHugePage, (bytes / kHugePage + 1) * kHugePage) : std::malloc(bytes);
  if (memory == nullptr) {
    throw std::bad_alloc();
  }
  if (huge) {
    madvise(memory, bytes, MADV_HUGEPAGE);
  }
  return memory;
}

void free_array(void* memory) noexcept { std::free(memory); }

void set_reference_threads(int threads) { chosen_threads = threads; }

int reference_threads() {
  static const int kCores = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  return chosen_threads > 0 ? chosen_threads.load() : kCores;
}

SerialSection::SerialSection() { ++serial_sections; }

SerialSection::~SerialSection() { --serial_sections; }

void in_ranges(std::int64_t count, std::int64_t grain, const std::function<void(std::int64_t, std::int64_t)>& body) {
  const std::int64_t parts = serial_sections > 0 ? 1 : std::min<std::int64_t>(reference_threads(), count / grain);
  if (parts <= 1) {
    body(0, count);
    return;
  }
  std::vector<std::future<void>> running;
  running.reserve(parts);
  for (std::int64_t part = 0; part < parts; ++part) {
    running.push_back(std::async(std::launch::async, [&, part] {
      const SerialSection serial;
      body(count * part / parts, count * (part + 1) / parts);
    }));
  }
  for (auto& part : running) {
    part.get();
  }
}

}  // namespace kassay
