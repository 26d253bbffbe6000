#pragma once

#include <list>

#include "harness/inputs/test_data.h"

namespace kassay {

// Test data that a session keeps from one sweep for the next. The least recently used goes first.
class KeptData {
 public:
  // Null if there is none under this key.
  std::shared_ptr<TestData> find(const std::string& key);
  void keep(const std::string& key, std::shared_ptr<TestData> data, std::uint64_t bytes);
  // Also drops what is beyond it.
  void set_limit(std::uint64_t bytes);

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<TestData> data;
    std::uint64_t bytes;
  };

  void drop_excess();

  std::mutex mutex_;
  std::list<Entry> entries_;  // The latest first.
  std::uint64_t bytes_ = 0;
  std::uint64_t most_bytes_ = 0;
};

}  // namespace kassay
