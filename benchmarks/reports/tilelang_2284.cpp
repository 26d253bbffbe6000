// A running sum down the columns of one tile.
extern "C" void scan_down(const float* x, float* y, int height, int width) {
  const int lines = BUG ? height : width;
  const int steps = BUG ? width : height;
  for (int line = 0; line < lines; ++line) {
    float sum = 0;
    for (long step = 0; step < steps; ++step) {
      sum += x[step * width + line];
      y[step * width + line] = sum;
    }
  }
}
