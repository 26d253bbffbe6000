void axpy(const float* x, float* y, float scale, int count) {
  for (int i = 0; i < count - LOST; ++i) {
    y[i] += scale * x[i];
  }
}
