// table[index[row]] += values[row], for values [rows, columns], with atomics. A block takes TILE_ROWS rows.

extern "C" __global__ void __launch_bounds__(THREADS)
    scatter_add(const DTYPE* values, const int* index, SUM_DTYPE* table, int rows, int columns) {
  for (int i = threadIdx.x; i < TILE_ROWS * columns; i += THREADS) {
    const int row = blockIdx.x * TILE_ROWS + i / columns;
    const int column = i % columns;
    if (row < rows) {
      const auto value = static_cast<SUM_DTYPE>(values[row * columns + column]);
      atomicAdd(&table[index[row] * columns + column], value);
    }
  }
}
