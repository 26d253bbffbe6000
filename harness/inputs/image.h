#pragma once

#include "harness/inputs/drawn_case.h"

namespace kassay {

// An image is the one block of memory that holds all of a launch's buffers; Invocation gives its layout.

// The word that a GPU's shared memory holds before a launch.
std::uint32_t shared_poison(InputKind kind);
// Writes the inputs over a background of poison, which fills the outputs, the scratch and the guard bands.
Array<std::byte> make_image(const Invocation& invocation, const DrawnCase& drawn);
void write_tensor(std::byte* image, const Arg& arg, const Value& value);
Value read_tensor(const std::byte* image, const Arg& arg);

// A tensor's elements in dense row-major order, copied only if they are not so already.
class DenseView {
 public:
  DenseView(const std::byte* image, const Arg& arg);
  [[nodiscard]] const std::byte* data() const { return copy_.empty() ? in_place_ : copy_.data(); }

 private:
  const std::byte* in_place_;
  Array<std::byte> copy_;
};

struct ByteRange {
  std::int64_t begin;
  std::int64_t end;
};

// All that a kernel may not write, in order.
std::vector<ByteRange> protected_ranges(const Invocation& invocation);

}  // namespace kassay
