// C [m, n] = A [m, k] B [k, n] on CUDA cores. Threads form a grid 16 wide, and each owns a lattice of the tile.

constexpr int kThreadColumns = 16;
constexpr int kThreadRows = THREADS / kThreadColumns;
constexpr int kRows = TILE_M / kThreadRows;
constexpr int kColumns = TILE_N / kThreadColumns;
static_assert(TILE_M % kThreadRows == 0 && TILE_N % kThreadColumns == 0, "the threads must cover the tile evenly");

extern "C" __global__ void __launch_bounds__(THREADS)
    gemm_simt(const DTYPE* a, const DTYPE* b, DTYPE* c, int m, int n, int k, int pitch) {
  const long long lda = pitch;                  // A row may begin past 2^31.
  __shared__ float a_tile[TILE_M][TILE_K + 1];  // Padded against bank conflicts.
  __shared__ float b_tile[TILE_K][TILE_N];
  const int m0 = blockIdx.x * TILE_M;
  const int n0 = blockIdx.y * TILE_N;
  const int thread_row = threadIdx.x / kThreadColumns;
  const int thread_column = threadIdx.x % kThreadColumns;
  float sums[kRows][kColumns] = {};

  for (int k0 = 0; k0 < k; k0 += TILE_K) {
    for (int i = threadIdx.x; i < TILE_M * TILE_K; i += THREADS) {
      const int row = m0 + i / TILE_K;
      const int depth = k0 + i % TILE_K;
      a_tile[i / TILE_K][i % TILE_K] = row < m && depth < k ? static_cast<float>(a[row * lda + depth]) : 0.0F;
    }
    for (int i = threadIdx.x; i < TILE_K * TILE_N; i += THREADS) {
      const int depth = k0 + i / TILE_N;
      const int column = n0 + i % TILE_N;
      b_tile[i / TILE_N][i % TILE_N] = depth < k && column < n ? static_cast<float>(b[depth * n + column]) : 0.0F;
    }
    __syncthreads();  // The tiles are written.
#pragma unroll 1
    for (int step = 0; step < TILE_K; ++step) {
      for (int i = 0; i < kRows; ++i) {
        const float left = a_tile[thread_row + i * kThreadRows][step];
        for (int j = 0; j < kColumns; ++j) {
          sums[i][j] += left * b_tile[step][thread_column + j * kThreadColumns];
        }
      }
    }
    __syncthreads();  // The next step may overwrite them.
  }

  for (int i = 0; i < kRows; ++i) {
    for (int j = 0; j < kColumns; ++j) {
      const int row = m0 + thread_row + i * kThreadRows;
      const int column = n0 + thread_column + j * kThreadColumns;
      if (row < m && column < n) {
        c[row * n + column] = static_cast<DTYPE>(sums[i][j]);
      }
    }
  }
}
