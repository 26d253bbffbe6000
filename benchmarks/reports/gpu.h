// Two things that a GPU does, and a host compiler need not.
#pragma once

#include <cstdint>

// A load that is made even if nothing uses its value.
template <typename Element>
float load(const Element* address) {
  static_cast<void>(*reinterpret_cast<const volatile unsigned char*>(address));
  return float(*address);
}

// A product of 32-bit indices wraps. The fixed kernels widen it first.
inline std::int64_t offset(int index, int stride) {
  const std::int64_t wide = std::int64_t{index} * stride;
  return BUG ? static_cast<std::int32_t>(wide) : wide;
}
