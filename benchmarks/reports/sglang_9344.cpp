// Decode attention over tokens that lie anywhere in a pool of cache slots.
#include "attention.h"
#include "gpu.h"

extern "C" void pooled_decode(const T* q, const T* k, const T* v, const int* slots, T* o, int heads, int length,
                              int dim, int k_slot, int v_slot) {
  for (long head = 0; head < heads; ++head) {
    SoftmaxMean mean(dim);
    for (int t = 0; t < length; ++t) {
      const float score = dot(q + head * dim, k + offset(slots[t], k_slot), dim) / std::sqrt(float(dim));
      mean.add(score, v + offset(slots[t], v_slot));
    }
    mean.store(o + head * dim);
  }
}
