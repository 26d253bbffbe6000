// C [m, n] = A [m, k] B [k, n] on mma. B comes as [k / 2, n] bytes of two signed 4-bit values, low nibble first.
#include "mma_tile.cuh"

__device__ inline DTYPE widen_nibble(int nibble) { return DTYPE(static_cast<float>((nibble ^ 8) - 8)); }

extern "C" __global__ void __launch_bounds__(THREADS)
    gemm_int4(const DTYPE* a, const unsigned char* packed, OUT_DTYPE* c, int m, int n, int k) {
  __shared__ Operand<TILE_M> a_tile;
  __shared__ Operand<TILE_N> b_tile;
  Accumulator accumulator;
  for (int k0 = 0; k0 < k; k0 += TILE_K) {
    stage_a(a_tile, a, m, k, k0);
    for (int i = threadIdx.x; i < TILE_K / 2 * TILE_N; i += THREADS) {
      const int packed_row = k0 / 2 + i / TILE_N;
      const int column = blockIdx.y * TILE_N + i % TILE_N;
      const int byte = packed_row < k / 2 && column < n ? packed[packed_row * n + column] : 0;
      b_tile.store(i % TILE_N, i / TILE_N * 2, widen_nibble(byte & 15));
      b_tile.store(i % TILE_N, i / TILE_N * 2 + 1, widen_nibble(byte >> 4));
    }
    __syncthreads();  // The tiles are written.
    accumulator.add(a_tile, b_tile);
    __syncthreads();  // The next step may overwrite them.
  }
  accumulator.store(c, m, n);
}
