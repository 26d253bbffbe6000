// Applies batch norm with the channels last. A thread takes one channel, and a block a power of two of them.
#include <algorithm>
#include <bit>

#include "gpu.h"

extern "C" void normalise(const T* x, const float* mean, const float* inverse_deviation, const float* w, const float* b,
                          T* y, int pixels, int channels) {
  const int block = std::min(std::bit_floor(unsigned(channels)), 32U);
  const int threads = (channels + block - 1) / block * block;
  for (int c = 0; c < (BUG ? threads : channels); ++c) {
    const float centre = load(mean + c);
    const float factor = load(inverse_deviation + c);
    const float weight = load(w + c);
    const float bias = load(b + c);
    for (long pixel = 0; pixel < pixels && c < channels; ++pixel) {
      y[pixel * channels + c] = T(weight * (float(x[pixel * channels + c]) - centre) * factor + bias);
    }
  }
}
