#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "harness/support/files.h"

namespace kassay {

class Mapping {
 public:
  Mapping() = default;
  // All of a file, shared and writable.
  explicit Mapping(const std::string& path);
  // Private memory with an inaccessible megabyte on each side.
  static Mapping fenced(std::size_t bytes);

  [[nodiscard]] std::byte* data() const { return memory_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  std::shared_ptr<std::byte> memory_;
  std::size_t size_ = 0;
};

// Memory that workers open by `path()`. It has no name on disk, so nothing is left after kill -9.
class SharedMemory {
 public:
  // The contents are lost if it has to grow, and it is then another file.
  std::byte* reserve(std::size_t bytes);
  [[nodiscard]] std::byte* data() const { return mapping_.data(); }
  [[nodiscard]] std::size_t size() const { return mapping_.size(); }
  [[nodiscard]] std::string path() const;

 private:
  Descriptor file_;
  Mapping mapping_;
};

}  // namespace kassay
