// The sum and the maximum of each row of X [rows, columns]. The threads split the columns of TILE_ROWS rows a step.
#include "team.h"

namespace {

// Unlike fmaxf, this keeps a NaN, as NumPy does.
float larger(float x, float y) { return x > y || x != x ? x : y; }

struct Partial {
  float sum = 0.0F;
  float maximum = -__builtin_inff();

  void add(const Partial& other) {
    sum += other.sum;
    maximum = larger(maximum, other.maximum);
  }
};

Partial reduce_slice(const DTYPE* row, int columns, int thread) {
  const int slice = (columns + THREADS - 1) / THREADS;
  Partial partial;
  for (int column = thread * slice; column < smaller((thread + 1) * slice, columns); ++column) {
    const auto value = static_cast<float>(row[column]);
    partial.add({value, value});
  }
  return partial;
}

}  // namespace

extern "C" void reduce(const DTYPE* x, float* sums, DTYPE* maxima, int rows, int columns, int pitch) {
  const long long ldx = pitch;  // A row may begin past 2^31.
  Partial partials[TILE_ROWS][THREADS];
  Team team;
  team.run([&](int thread) {
    for (int first = 0; first < rows; first += TILE_ROWS) {
      const int height = smaller(TILE_ROWS, rows - first);
      for (int i = 0; i < height; ++i) {
        partials[i][thread] = reduce_slice(x + (first + i) * ldx, columns, thread);
      }
      team.sync();  // The partials are written.
      for (int i = thread; i < height; i += THREADS) {
        Partial whole;
        for (int part = 0; part < THREADS; ++part) {
          whole.add(partials[i][part]);
        }
        sums[first + i] = whole.sum;
        maxima[first + i] = static_cast<DTYPE>(whole.maximum);
      }
      team.sync();  // The next step may overwrite them.
    }
  });
}
