// RMS norm, one program to a row.
#include <cmath>

#include "gpu.h"

extern "C" void rms_norm(const T* x, const T* w, T* y, int rows, int columns, int x_row, int y_row, float eps) {
  for (int row = 0; row < rows; ++row) {
    const T* in = x + offset(row, x_row);
    T* out = y + offset(row, y_row);
    float squares = 0;
    for (int c = 0; c < columns; ++c) {
      squares += float(in[c]) * float(in[c]);
    }
    const float factor = 1 / std::sqrt(squares / columns + eps);
    for (int c = 0; c < columns; ++c) {
      out[c] = T(float(in[c]) * factor * float(w[c]));
    }
  }
}
