// Decode attention in two stages: each split of the keys writes a part, and the parts are merged.
#include "attention.h"

extern "C" void split_decode(const T* q, const T* k, const T* v, T* o, float* parts, int heads, int length, int dim,
                             int splits) {
  const int share = (length + splits - 1) / splits;
  const int written = (length + share - 1) / share;
  for (long head = 0; head < heads; ++head) {
    float* own = parts + head * splits * (dim + 1);
    for (int split = 0; split < written; ++split) {
      const int last = std::min((split + 1) * share, length);
      attend_to_part(q + head * dim, k, v, split * share, last, dim, own + split * (dim + 1));
    }
    merge_parts(own, BUG ? splits : written, dim, o + head * dim);
  }
}
