// The largest magnitude in each column.
extern "C" __global__ void largest_size(const int* x, int* y) {
  int most = 0;
  for (int row = 0; row < ROWS; ++row) {
    const int value = x[row * 128 + threadIdx.x];
    most = max(most, max(value, -value));
  }
  y[threadIdx.x] = most;
}
