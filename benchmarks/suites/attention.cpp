#include <algorithm>
#include <cmath>
#include <vector>

constexpr long kWidth = 16;

extern "C" void attention(const float* q, const float* k, const float* v, float* o, int n) {
  std::vector<float> scores(n);
  for (long row = 0; row < n; ++row) {
    for (long key = 0; key <= row; ++key) {
      float dot = 0;
      for (long i = 0; i < kWidth; ++i) {
        dot += q[row * kWidth + i] * k[key * kWidth + i];
      }
      scores[key] = dot / 4;
    }
    const float largest = *std::max_element(scores.begin(), scores.begin() + row + 1);
    float* out = o + row * kWidth;
    std::fill_n(out, kWidth, 0.0F);
    float total = 0;
    for (long key = 0; key <= row; ++key) {
      const float weight = std::exp(scores[key] - largest);
      total += weight;
      for (long i = 0; i < kWidth; ++i) {
        out[i] += weight * v[key * kWidth + i];
      }
    }
    for (long i = 0; i < kWidth; ++i) {
      out[i] /= total;
    }
  }
}
