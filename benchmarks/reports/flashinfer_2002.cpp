// Decode attention in several blocks. Each counts itself in, and the last to arrive merges them.
#include "attention.h"

constexpr int kBlocks = 4;

// The caller owns two workspaces. One starts as zeros, and the other as it was allocated.
extern "C" void decode(const T* q, const T* k, const T* v, T* o, unsigned* zeroed, unsigned* allocated, int heads,
                       int length, int dim) {
  unsigned* arrivals = BUG ? allocated : zeroed;
  const int share = (length + kBlocks - 1) / kBlocks;
  const int blocks = (length + share - 1) / share;
  for (long head = 0; head < heads; ++head) {
    std::vector<float> parts(blocks * (dim + 1));
    for (int block = 0; block < blocks; ++block) {
      const int last = std::min((block + 1) * share, length);
      attend_to_part(q + head * dim, k, v, block * share, last, dim, &parts[block * (dim + 1)]);
      if (++arrivals[head] == unsigned(blocks)) {
        merge_parts(parts.data(), blocks, dim, o + head * dim);
        arrivals[head] = 0;
      }
    }
  }
}
