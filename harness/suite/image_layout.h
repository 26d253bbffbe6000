#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kassay {

struct Invocation;

inline constexpr std::int64_t kBufferAlignment = 256;

constexpr std::int64_t aligned_up(std::int64_t position, std::int64_t alignment) {
  return (position + alignment - 1) / alignment * alignment;
}

// Bytes that are stored. `at` is where a kernel finds them, and `stored_at` where kassay keeps them.
struct ImagePiece {
  std::int64_t at = 0;
  std::int64_t stored_at = 0;
  std::int64_t bytes = 0;
};

// A tensor and its aliases.
struct Buffer {
  std::string name;
  std::vector<std::string> args;
  // What a kernel may read: from the aligned start of the first element to the end of the last row, padding included.
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::vector<ImagePiece> pieces;  // With its guard bands.
  bool sparse = false;             // Huge strides or offsets leave long gaps, which are not stored.
};

// Where no buffer is sparse, a byte's `at` and `stored_at` are the same.
struct ImageLayout {
  std::vector<Buffer> buffers;
  std::int64_t whole_bytes = 0;  // With the gaps.

  [[nodiscard]] bool is_sparse() const;
  [[nodiscard]] std::int64_t stored_position(std::int64_t at) const;
  [[nodiscard]] std::int64_t whole_position(std::int64_t stored_at) const;
};

// Sets the invocation's `layout` and `image_bytes`, and each arg's place in them.
void lay_out_image(Invocation& invocation);

}  // namespace kassay
