// y = A x, a tile of columns at a time. The suite defines MATVEC_TYPE and MATVEC_TILE.
extern "C" void matvec(const MATVEC_TYPE* a, const MATVEC_TYPE* x, float* y, int m, int n) {
  for (int row = 0; row < m; ++row, a += n) {
    float sum = 0;
    for (int start = 0; start < n; start += MATVEC_TILE) {
      float partial = 0;
      for (int column = start; column < start + MATVEC_TILE && column < n; ++column) {
        partial += static_cast<float>(a[column]) * static_cast<float>(x[column]);
      }
      sum += partial;
    }
    y[row] = sum;
  }
}
