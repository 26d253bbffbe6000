// Decode attention with an online softmax.
#include <numbers>

#include "attention.h"

extern "C" void decode(const T* q, const T* k, const T* v, T* o, int heads, int length, int dim) {
  for (long head = 0; head < heads; ++head) {
    SoftmaxMean mean(dim);
    // The reported kernel works in base 2, where -50,000 stands for minus infinity.
    mean.maximum = BUG ? -5e4f * std::numbers::ln2_v<float> : -INFINITY;
    mean.total = 1;
    for (long t = 0; t < length; ++t) {
      mean.add(dot(q + head * dim, k + t * dim, dim) / std::sqrt(float(dim)), v + t * dim);
    }
    mean.store(o + head * dim);
  }
}
