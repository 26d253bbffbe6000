// Scatters along the middle axis. Four neighbours are stored together where the sizes seem to allow it.
#include <cstdint>

extern "C" void scatter(const std::int64_t* indices, const float* values, float* y, int batch, int depth, int columns) {
  const int lanes = BUG && columns % 4 == 0 && batch * columns % 16 == 0 ? 4 : 1;
  for (long b = 0; b < batch; ++b) {
    for (int c = 0; c < columns; c += lanes) {
      float* to = y + (b * depth + indices[b * columns + c]) * columns + c;
      for (int lane = 0; lane < lanes; ++lane) {
        to[lane] = values[b * columns + c + lane];
      }
    }
  }
}
