// C [m, n] = A B [k, n] on wgmma, where A is [m, k], or is given as its transpose [k, m].
// Warpgroups take 64 rows each. Where the tile has too few rows for that, they split its columns.
#include "tensor_core.cuh"

constexpr int kGroupRows = TILE_M / 64;
constexpr int kGroupColumns = THREADS / 128 / kGroupRows;
static_assert(kGroupRows * kGroupColumns * 128 == THREADS, "the warpgroups must cover the tile evenly");
constexpr int kGroupWidth = TILE_N / kGroupColumns;
constexpr int kStripWidth = kGroupWidth % 16 == 0 ? 16 : 8;
constexpr int kStrips = kGroupWidth / kStripWidth;
constexpr int kSums = kStripWidth / 2;
static_assert(kStrips * kStripWidth * kGroupColumns == TILE_N && TILE_K % 16 == 0, "the tile must fit the instruction");

// wgmma reads 8 x 8 core matrices of 128 bytes. They are laid out unswizzled, those along k next to each other.
// A line is a row of A or a column of B.
constexpr int kCoreBytes = 128;

template <bool kTransposed>
__device__ inline int place(int line, int depth) {
  const int core = line / 8 * (TILE_K / 8) + depth / 8;
  return core * 64 + (kTransposed ? depth % 8 * 8 + line % 8 : line % 8 * 8 + depth % 8);
}

// Three fields in units of 16 bytes: the address, the step to the next core matrix along k, and that along m or n.
__device__ inline unsigned long long describe(const DTYPE* tile, int line, int depth) {
  const unsigned long long address = __cvta_generic_to_shared(tile + place<false>(line, depth)) & 0x3ffff;
  const unsigned long long depth_step = kCoreBytes;
  const unsigned long long line_step = kCoreBytes * (TILE_K / 8);
  return address / 16 | depth_step / 16 << 16 | line_step / 16 << 32;
}

// Copies lines from line0 and depths from k0 of a [lines, k] matrix, or of a transposed [k, lines] one.
template <bool kTransposed, int kLines>
__device__ inline void stage(DTYPE* tile, const DTYPE* matrix, int lines, int k, int line0, int k0) {
  for (int i = threadIdx.x; i < kLines * TILE_K; i += THREADS) {
    const int tile_line = kTransposed ? i % kLines : i / TILE_K;
    const int tile_depth = kTransposed ? i / kLines : i % TILE_K;
    const int line = line0 + tile_line;
    const int depth = k0 + tile_depth;
    const int at = kTransposed ? depth * lines + line : line * k + depth;
    tile[place<kTransposed>(tile_line, tile_depth)] = line < lines && depth < k ? matrix[at] : DTYPE(0.0F);
  }
}

__device__ __forceinline__ void pin_all(float (&sums)[kStrips][kSums]) {
#pragma unroll
  for (int i = 0; i < kStrips * kSums; ++i) {
    pin(sums[i / kSums][i % kSums]);
  }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    gemm_wgmma(const DTYPE* a, const DTYPE* b, float* c, int m, int n, int k) {
  __shared__ __align__(128) DTYPE a_tile[TILE_M * TILE_K];
  __shared__ __align__(128) DTYPE b_tile[TILE_N * TILE_K];
  const int m0 = blockIdx.x * TILE_M;
  const int n0 = blockIdx.y * TILE_N;
  const int top = threadIdx.x / 128 / kGroupColumns * 64;
  const int left = threadIdx.x / 128 % kGroupColumns * kGroupWidth;
  float sums[kStrips][kSums] = {};

  for (int k0 = 0; k0 < k; k0 += TILE_K) {
    stage<TRANSPOSE_A, TILE_M>(a_tile, a, m, k, m0, k0);
    stage<true, TILE_N>(b_tile, b, n, k, n0, k0);
    publish_to_wgmma();
    __syncthreads();  // The tiles are written.
    pin_all(sums);
    wgmma_begin();
#pragma unroll
    for (int step = 0; step < TILE_K; step += 16) {
#pragma unroll
      for (int s = 0; s < kStrips; ++s) {
        const int strip_left = left + s * kStripWidth;
        wgmma<DTYPE, TRANSPOSE_A, 1>(sums[s], describe(a_tile, top, step), describe(b_tile, strip_left, step));
      }
    }
    wgmma_finish();
    pin_all(sums);
    __syncthreads();  // The next step may overwrite them.
  }

  // Each warp holds 16 rows, as one 16 x 8 mma fragment for every 8 columns.
  const int warp = threadIdx.x % 128 / 32;
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int s = 0; s < kStrips; ++s) {
#pragma unroll
    for (int i = 0; i < kSums; ++i) {
      const int row = m0 + top + warp * 16 + lane / 4 + i % 4 / 2 * 8;
      const int column = n0 + left + s * kStripWidth + i / 4 * 8 + lane % 4 * 2 + i % 2;
      if (row < m && column < n) {
        c[row * n + column] = sums[s][i];
      }
    }
  }
}
