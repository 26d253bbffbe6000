// C [m, n] = A [m, k] B [k, n]. Tiles of C are dealt out to the threads, and operands are packed as f32.
#include "team.h"

namespace {

// Copies the window at (top, left) of a [rows, columns] matrix, with zeros past its edges.
template <int kHeight, int kWidth>
void pack(float (&tile)[kHeight][kWidth], const DTYPE* matrix, long long stride, int rows, int columns, int top,
          int left) {
  for (int i = 0; i < kHeight; ++i) {
    for (int j = 0; j < kWidth; ++j) {
      const bool inside = top + i < rows && left + j < columns;
      tile[i][j] = inside ? static_cast<float>(matrix[(top + i) * stride + left + j]) : 0.0F;
    }
  }
}

void multiply_tile(const DTYPE* a, const DTYPE* b, DTYPE* c, int m, int n, int k, int lda, int m0, int n0) {
  float a_tile[TILE_M][TILE_K];
  float b_tile[TILE_K][TILE_N];
  float sums[TILE_M][TILE_N] = {};
  for (int k0 = 0; k0 < k; k0 += TILE_K) {
    pack(a_tile, a, lda, m, k, m0, k0);
    pack(b_tile, b, n, k, n, k0, n0);
    for (int i = 0; i < TILE_M; ++i) {
      for (int step = 0; step < TILE_K; ++step) {
        for (int j = 0; j < TILE_N; ++j) {
          sums[i][j] += a_tile[i][step] * b_tile[step][j];
        }
      }
    }
  }
  for (int i = 0; i < smaller(TILE_M, m - m0); ++i) {
    for (int j = 0; j < smaller(TILE_N, n - n0); ++j) {
      c[(m0 + i) * n + n0 + j] = static_cast<DTYPE>(sums[i][j]);
    }
  }
}

}  // namespace

extern "C" void gemm(const DTYPE* a, const DTYPE* b, DTYPE* c, int m, int n, int k, int lda) {
  const int tile_rows = (m + TILE_M - 1) / TILE_M;
  const int tile_columns = (n + TILE_N - 1) / TILE_N;
  Team().run([=](int thread) {
    for (int tile = thread; tile < tile_rows * tile_columns; tile += THREADS) {
      multiply_tile(a, b, c, m, n, k, lda, tile / tile_columns * TILE_M, tile % tile_columns * TILE_N);
    }
  });
}
