// The tensor-core instructions, for f16 and bf16 operands with f32 accumulators.
#pragma once

struct __nv_bfloat16;

template <typename Element>
constexpr bool kIsBf16 = false;
template <>
constexpr bool kIsBf16<__nv_bfloat16> = true;

#define MMA_M16N8K16(TYPE)                                                            \
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." TYPE "." TYPE                 \
               ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                       \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

// One warp: D [16, 8] += A [16, 16] B [16, 8].
template <typename Element>
__device__ __forceinline__ void mma(float (&d)[4], const unsigned (&a)[4], const unsigned (&b)[2]) {
  if constexpr (kIsBf16<Element>) {
    MMA_M16N8K16("bf16");
  } else {
    MMA_M16N8K16("f16");
  }
}

// The immediates after the descriptors: add to D, do not negate A or B, transpose A, transpose B.
#define WGMMA_M64N8K16(TYPE)                                              \
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32." TYPE "." TYPE \
               " {%0, %1, %2, %3}, %4, %5, 1, 1, 1, %6, %7;"              \
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])           \
               : "l"(a), "l"(b), "n"(kTransposeA), "n"(kTransposeB))
#define WGMMA_M64N16K16(TYPE)                                                                                   \
  asm volatile("wgmma.mma_async.sync.aligned.m64n16k16.f32." TYPE "." TYPE                                      \
               " {%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, 1, 1, 1, %10, %11;"                                  \
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7]) \
               : "l"(a), "l"(b), "n"(kTransposeA), "n"(kTransposeB))

// One warpgroup: D [64, 8 or 16] += A [64, 16] B [16, 8 or 16], from shared-memory descriptors.
// A transposed operand is one whose m or n index, not k, is contiguous.
template <typename Element, int kTransposeA, int kTransposeB, int kSums>
__device__ __forceinline__ void wgmma(float (&d)[kSums], unsigned long long a, unsigned long long b) {
  static_assert(kSums == 4 || kSums == 8, "only the n8 and n16 shapes are wrapped");
  if constexpr (kSums == 4 && kIsBf16<Element>) {
    WGMMA_M64N8K16("bf16");
  } else if constexpr (kSums == 4) {
    WGMMA_M64N8K16("f16");
  } else if constexpr (kIsBf16<Element>) {
    WGMMA_M64N16K16("bf16");
  } else {
    WGMMA_M64N16K16("f16");
  }
}

// Ordinary stores to shared memory need this before wgmma reads them.
__device__ __forceinline__ void publish_to_wgmma() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

__device__ __forceinline__ void wgmma_begin() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

__device__ __forceinline__ void wgmma_finish() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
}

// Stops the compiler from moving a use of an accumulator across wgmma_begin or wgmma_finish.
__device__ __forceinline__ void pin(float& sum) { asm volatile("" : "+f"(sum)::"memory"); }
