#include "references/array.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

namespace kassay {
namespace {

std::atomic<int> chosen_threads{0};
thread_local int serial_sections = 0;

}  // namespace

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

void copy_bytes(void* to, const void* from, std::size_t bytes) {
  in_ranges(static_cast<std::int64_t>(bytes), kBytesPerThread, [&](std::int64_t begin, std::int64_t end) {
    std::copy_n(static_cast<const char*>(from) + begin, end - begin, static_cast<char*>(to) + begin);
  });
}

bool same_bytes(const void* a, const void* b, std::size_t bytes) {
  std::atomic<bool> same{true};
  in_ranges(static_cast<std::int64_t>(bytes), kBytesPerThread, [&](std::int64_t begin, std::int64_t end) {
    const auto* first = static_cast<const char*>(a);
    if (!std::equal(first + begin, first + end, static_cast<const char*>(b) + begin)) {
      same = false;
    }
  });
  return same;
}

}  // namespace kassay
