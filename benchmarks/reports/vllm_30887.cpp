// Decode attention over a sliding window, in tiles of keys. The cache behind the window may hold anything.
#include "attention.h"

constexpr int kTile = 32;

extern "C" void windowed_decode(const T* q, const T* k, const T* v, T* o, int heads, int length, int dim, int window) {
  const int oldest = std::max(length - window, 0);
  const std::vector<T> zeros(dim, T(0.0f));
  for (long head = 0; head < heads; ++head) {
    SoftmaxMean mean(dim);
    for (long t = oldest / kTile * kTile; t < length; ++t) {
      const bool visible = t >= oldest;
      const float score = visible ? dot(q + head * dim, k + t * dim, dim) / std::sqrt(float(dim)) : -INFINITY;
      mean.add(score, visible || BUG ? v + t * dim : zeros.data());
    }
    mean.store(o + head * dim);
  }
}
