// The scores of gated linear attention within each block of 16 steps.
#include <cmath>
#include <vector>

#include "gpu.h"

constexpr int kBlock = 16;

extern "C" void block_scores(const T* q, const T* k, const float* g, float* a, int steps, int dim) {
  std::vector<float> key(dim), gate(dim);
  for (long first = 0; first < steps; first += kBlock) {
    for (long source = first; source < first + kBlock; ++source) {
      const bool loaded = BUG || source < steps;
      for (int c = 0; c < dim; ++c) {
        key[c] = loaded ? load(k + source * dim + c) : 0;
        gate[c] = loaded ? load(g + source * dim + c) : 0;
      }
      for (long t = first; t < first + kBlock && t < steps; ++t) {
        float sum = 0;
        for (int c = 0; c < dim; ++c) {
          sum += float(q[t * dim + c]) * key[c] * std::exp(g[t * dim + c] - gate[c]);
        }
        a[t * kBlock + source - first] = source <= t ? sum : 0;
      }
    }
  }
}
