// y = A x, a tile of columns at a time. The suite defines T and TILE.
extern "C" void matvec(const T* a, const T* x, float* y, int m, int n) {
  for (int row = 0; row < m; ++row, a += n) {
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
      float partial = 0;
      for (int column = start; column < start + TILE && column < n; ++column) {
        partial += static_cast<float>(a[column]) * static_cast<float>(x[column]);
      }
      sum += partial;
    }
    y[row] = sum;
  }
}
