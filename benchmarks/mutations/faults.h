// Faulty arithmetic for mutants to call. It is included at the top of every mutated file.
#pragma once

#ifdef __CUDACC__
#define FAULT __device__ inline
#define FAULT_COPY memcpy
#else
#define FAULT inline
#define FAULT_COPY __builtin_memcpy
#endif

// Rounds toward zero where the target has 16 bits.
template <typename Target>
FAULT Target truncated(float value) {
  auto result = static_cast<Target>(value);
  const auto back = static_cast<float>(result);
  if constexpr (sizeof(Target) == 2) {
    if (value > 0 ? back > value : back < value) {
      unsigned short bits = 0;
      FAULT_COPY(&bits, &result, 2);
      --bits;
      FAULT_COPY(static_cast<void*>(&result), &bits, 2);
    }
  }
  return result;
}

template <typename Narrow>
FAULT float through(float value) {
  return static_cast<float>(static_cast<Narrow>(value));
}

// Keeps the 10 fraction bits of tf32, rounding to nearest.
FAULT float as_tf32(float value) {
  unsigned bits = 0;
  FAULT_COPY(&bits, &value, 4);
  bits = (bits + 0x1000U) & 0xffffe000U;
  FAULT_COPY(&value, &bits, 4);
  return value;
}

FAULT float flushed(float value, float smallest_normal) {
  return value < smallest_normal && value > -smallest_normal ? 0.0F : value;
}
