// C [m, n] = A [m, k] B [k, n] on mma.
#include "mma_tile.cuh"

extern "C" __global__ void __launch_bounds__(THREADS)
    gemm_mma(const DTYPE* a, const DTYPE* b, OUT_DTYPE* c, int m, int n, int k) {
  __shared__ Operand<TILE_M> a_tile;
  __shared__ Operand<TILE_N> b_tile;
  Accumulator accumulator;
  for (int k0 = 0; k0 < k; k0 += TILE_K) {
    stage_a(a_tile, a, m, k, k0);
    for (int i = threadIdx.x; i < TILE_K * TILE_N; i += THREADS) {
      const int depth = k0 + i / TILE_N;
      const int column = blockIdx.y * TILE_N + i % TILE_N;
      b_tile.store(i % TILE_N, i / TILE_N, depth < k && column < n ? b[depth * n + column] : DTYPE(0.0F));
    }
    __syncthreads();  // The tiles are written.
    accumulator.add(a_tile, b_tile);
    __syncthreads();  // The next step may overwrite them.
  }
  accumulator.store(c, m, n);
}
