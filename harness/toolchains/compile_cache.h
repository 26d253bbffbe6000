#pragma once

#include <atomic>
#include <optional>

#include "harness/dependencies/contents.h"
#include "harness/toolchains/binary.h"

namespace kassay {

// One checksummed file for each binary or stored reference, published by rename. It needs no lock: a damaged, missing
// or stale entry is just compiled again. The least recently used go when it passes its size.
class CompileCache {
 public:
  CompileCache(fs::path folder, std::uint64_t most_bytes, ContentHashes& contents)
      : folder_(std::move(folder)), most_bytes_(most_bytes), contents_(contents) {}

  std::optional<Binary> find(const std::string& key);
  void store(const std::string& key, const Binary& binary);
  // Does nothing unless something was stored since the last time.
  void trim();
  [[nodiscard]] std::uint64_t most_bytes() const { return most_bytes_; }

 private:
  [[nodiscard]] fs::path file_for(const std::string& key) const { return folder_ / key.substr(0, 2) / key; }

  fs::path folder_;
  std::uint64_t most_bytes_;
  ContentHashes& contents_;
  std::atomic<std::uint64_t> stored_bytes_{0};
};

}  // namespace kassay
