// Softmax along each row of X [rows, columns]. The denominator is built online, TILE columns a step.
#include "team.h"

namespace {

void softmax_row(const DTYPE* x, DTYPE* y, int columns) {
  float maximum = -__FLT_MAX__;  // Finite, or a first tile that is all -inf would give inf - inf.
  float sum = 0.0F;
  for (int start = 0; start < columns; start += TILE) {
    const int end = smaller(start + TILE, columns);
    const float previous = maximum;
    for (int i = start; i < end; ++i) {
      maximum = __builtin_fmaxf(maximum, static_cast<float>(x[i]));
    }
    sum *= __builtin_expf(previous - maximum);
    for (int i = start; i < end; ++i) {
      sum += __builtin_expf(static_cast<float>(x[i]) - maximum);
    }
  }
  for (int i = 0; i < columns; ++i) {
    y[i] = static_cast<DTYPE>(__builtin_expf(static_cast<float>(x[i]) - maximum) / sum);
  }
}

}  // namespace

extern "C" void softmax(const DTYPE* x, DTYPE* y, int rows, int columns) {
  Team().run([=](int thread) {
    for (int row = thread; row < rows; row += THREADS) {
      softmax_row(x + row * columns, y + row * columns, columns);
    }
  });
}
