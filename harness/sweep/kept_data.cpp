#include "harness/sweep/kept_data.h"

namespace kassay {

std::shared_ptr<TestData> KeptData::find(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  if (found == entries_.end()) {
    return nullptr;
  }
  entries_.splice(entries_.begin(), entries_, found);
  return found->data;
}

void KeptData::keep(const std::string& key, std::shared_ptr<TestData> data, std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes <= most_bytes_ && std::ranges::count(entries_, key, &Entry::key) == 0) {
    entries_.push_front({key, std::move(data), bytes});
    bytes_ += bytes;
    drop_excess();
  }
}

void KeptData::set_limit(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  most_bytes_ = bytes;
  drop_excess();
}

void KeptData::drop_excess() {
  while (bytes_ > most_bytes_) {
    bytes_ -= entries_.back().bytes;
    entries_.pop_back();
  }
}

}  // namespace kassay
