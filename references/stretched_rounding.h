#pragma once

#include <random>

#include "references/array.h"
#include "references/dtype.h"

namespace kassay {

// Rounds to `digits` digits on a grid that is stretched by a random factor. Each value's error is then random, even
// next to a grid point, but equal values get equal errors, as they do in a kernel.
inline void round_on_stretched_grid(Array<double>& values, int digits, std::mt19937_64& random) {
  const double stretch = 1 + static_cast<double>(random() >> 11U) * 0x1p-53;
  const Format format{digits, -900, kInfinity};
  for (double& value : values) {
    value = std::abs(value) < 0x1p190 ? format.round(value * stretch) / stretch : value;
  }
}

}  // namespace kassay
