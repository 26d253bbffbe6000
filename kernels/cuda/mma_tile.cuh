// A TILE_M x TILE_N product on mma. The tile is cut into 16 x 8 fragments, which are dealt out to the warps.
#pragma once

#include "tensor_core.cuh"

constexpr int kWarps = THREADS / 32;
constexpr int kFragmentColumns = TILE_N / 8;
constexpr int kFragments = TILE_M / 16 * kFragmentColumns / kWarps;
static_assert(kFragments * kWarps * 16 * 8 == TILE_M * TILE_N, "the warps must cover the tile evenly");
static_assert(TILE_K == 16 || TILE_K == 32 || TILE_K == 64, "the swizzle needs a power of two");

// kLines rows of A, or columns of B, with k contiguous. Chunks of 16 bytes are swizzled against bank conflicts.
template <int kLines>
struct alignas(16) Operand {
  unsigned short bits[kLines * TILE_K];

  __device__ static int place(int line, int depth) { return line * TILE_K + (depth ^ (line % (TILE_K / 8) * 8)); }

  __device__ void store(int line, int depth, DTYPE value) { memcpy(&bits[place(line, depth)], &value, sizeof value); }

  __device__ unsigned pair(int line, int depth) const {
    const int at = place(line, depth);
    return bits[at] | static_cast<unsigned>(bits[at + 1]) << 16;
  }
};

__device__ inline void stage_a(Operand<TILE_M>& tile, const DTYPE* a, int m, int k, int k0) {
  for (int i = threadIdx.x; i < TILE_M * TILE_K; i += THREADS) {
    const int row = blockIdx.x * TILE_M + i / TILE_K;
    const int depth = k0 + i % TILE_K;
    tile.store(i / TILE_K, i % TILE_K, row < m && depth < k ? a[row * k + depth] : DTYPE(0.0F));
  }
}

struct Accumulator {
  float sums[kFragments][4] = {};
  const int group = threadIdx.x % 32 / 4;
  const int pair_start = threadIdx.x % 4 * 2;

  __device__ static int top(int fragment) { return (threadIdx.x / 32 + fragment * kWarps) / kFragmentColumns * 16; }
  __device__ static int left(int fragment) { return (threadIdx.x / 32 + fragment * kWarps) % kFragmentColumns * 8; }

  __device__ void add(const Operand<TILE_M>& a_tile, const Operand<TILE_N>& b_tile) {
#pragma unroll 1
    for (int step = 0; step < TILE_K; step += 16) {
      const int depth = step + pair_start;
#pragma unroll
      for (int f = 0; f < kFragments; ++f) {
        const int row = top(f) + group;
        const int column = left(f) + group;
        const unsigned a[4] = {a_tile.pair(row, depth), a_tile.pair(row + 8, depth), a_tile.pair(row, depth + 8),
                               a_tile.pair(row + 8, depth + 8)};
        const unsigned b[2] = {b_tile.pair(column, depth), b_tile.pair(column, depth + 8)};
        mma<DTYPE>(sums[f], a, b);
      }
    }
  }

  __device__ void store(OUT_DTYPE* c, int m, int n) const {
#pragma unroll
    for (int f = 0; f < kFragments; ++f) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int row = blockIdx.x * TILE_M + top(f) + group + i / 2 * 8;
        const int column = blockIdx.y * TILE_N + left(f) + pair_start + i % 2;
        if (row < m && column < n) {
          c[row * n + column] = static_cast<OUT_DTYPE>(sums[f][i]);
        }
      }
    }
  }
};
