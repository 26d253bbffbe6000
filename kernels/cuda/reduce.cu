// The sum and the maximum of each row of X [rows, columns]. A block takes TILE_ROWS rows, one after another.
#include "block_reduce.cuh"

extern "C" __global__ void __launch_bounds__(THREADS)
    reduce(const DTYPE* x, float* sums, DTYPE* maxima, int rows, int columns, int pitch) {
  const long long ldx = pitch;  // A row may begin past 2^31.
  const int first = blockIdx.x * TILE_ROWS;
  for (int row = first; row < min(first + TILE_ROWS, rows); ++row) {
    float sum = 0.0F;
    float maximum = minus_infinity();
    for (int column = threadIdx.x; column < columns; column += THREADS) {
      const float value = static_cast<float>(x[row * ldx + column]);
      sum += value;
      maximum = Max()(maximum, value);
    }
    sum = block_reduce(sum, Add());
    maximum = block_reduce(maximum, Max());
    if (threadIdx.x == 0) {
      sums[row] = sum;
      maxima[row] = static_cast<DTYPE>(maximum);
    }
  }
}
