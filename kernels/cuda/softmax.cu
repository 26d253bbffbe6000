// Softmax along each row of X [rows, columns]. A block takes TILE_ROWS rows, one after another.
#include "block_reduce.cuh"

__device__ inline void softmax_row(const DTYPE* x, DTYPE* y, int columns) {
  float maximum = minus_infinity();
  for (int i = threadIdx.x; i < columns; i += THREADS) {
    maximum = fmaxf(maximum, static_cast<float>(x[i]));
  }
  maximum = block_reduce(maximum, Max());
  float sum = 0.0F;
  for (int i = threadIdx.x; i < columns; i += THREADS) {
    sum += expf(static_cast<float>(x[i]) - maximum);
  }
  sum = block_reduce(sum, Add());
  for (int i = threadIdx.x; i < columns; i += THREADS) {
    y[i] = static_cast<DTYPE>(expf(static_cast<float>(x[i]) - maximum) / sum);
  }
}

extern "C" __global__ void __launch_bounds__(THREADS) softmax(const DTYPE* x, DTYPE* y, int rows, int columns) {
  const int first = blockIdx.x * TILE_ROWS;
  for (int row = first; row < min(first + TILE_ROWS, rows); ++row) {
    softmax_row(x + row * columns, y + row * columns, columns);
  }
}
