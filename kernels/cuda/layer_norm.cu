// Layer norm along each row of X [rows, columns]. A block takes TILE_ROWS rows, one after another.
#include "block_reduce.cuh"

__device__ inline void normalise_row(const DTYPE* x, const DTYPE* weight, const DTYPE* bias, DTYPE* y, int columns) {
  constexpr float kEpsilon = 1e-5F;
  float sum = 0.0F;
  for (int i = threadIdx.x; i < columns; i += THREADS) {
    sum += static_cast<float>(x[i]);
  }
  const float mean = block_reduce(sum, Add()) / columns;
  // A second pass, because the mean of squares less the squared mean cancels on shifted inputs.
  float squares = 0.0F;
  for (int i = threadIdx.x; i < columns; i += THREADS) {
    const float deviation = static_cast<float>(x[i]) - mean;
    squares += deviation * deviation;
  }
  const float variance = block_reduce(squares, Add()) / columns;
  const float scale = 1.0F / sqrtf(variance + kEpsilon);
  for (int i = threadIdx.x; i < columns; i += THREADS) {
    const float normalised = (static_cast<float>(x[i]) - mean) * scale;
    y[i] = static_cast<DTYPE>(normalised * static_cast<float>(weight[i]) + static_cast<float>(bias[i]));
  }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    layer_norm(const DTYPE* x, const DTYPE* weight, const DTYPE* bias, DTYPE* y, int rows, int columns) {
  const int first = blockIdx.x * TILE_ROWS;
  for (int row = first; row < min(first + TILE_ROWS, rows); ++row) {
    normalise_row(x + row * columns, weight, bias, y + row * columns, columns);
  }
}
