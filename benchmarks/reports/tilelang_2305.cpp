// The largest magnitude in each row. A thread loads two neighbours in each round, and then reduces them in pairs.
#include <cmath>
#include <vector>

extern "C" void absmax(const T* x, T* y, int rows, int columns) {
  const int rounds = (columns + 2 * THREADS - 1) / (2 * THREADS);
  std::vector<float> held(2 * rounds);
  for (long row = 0; row < rows; ++row) {
    float largest = 0;
    for (int thread = 0; thread < THREADS; ++thread) {
      for (int i = 0; i < 2 * rounds; ++i) {
        const int column = (i / 2 * THREADS + thread) * 2 + i % 2;
        held[i] = column < columns ? std::fabs(float(x[row * columns + column])) : 0;
      }
      for (int i = 0; i < 2 * rounds; i += 2) {
        // With an odd count the loop runs over rounds first, so its neighbours are not a pair.
        const int first = BUG && rounds % 2 == 1 ? i % rounds * 2 + i / rounds : i;
        largest = std::fmax(largest, std::fmax(held[first], held[first + 1]));
      }
    }
    y[row] = T(largest);
  }
}
