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

}  // namespace kassay
