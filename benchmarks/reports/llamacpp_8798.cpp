// A product of a matrix and a vector. The 32 lanes of a warp take two columns each in a step.
constexpr int kStep = 64;

extern "C" void product(const T* a, const float* x, float* y, int rows, int columns) {
  const int covered = BUG ? (columns + kStep - 1) / kStep * kStep : columns;
  for (long row = 0; row < rows; ++row) {
    float sum = 0;
    for (int c = 0; c < covered; ++c) {
      sum += float(a[row * columns + c]) * x[c];
    }
    y[row] = sum;
  }
}
