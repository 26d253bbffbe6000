// A product with weights that share a power of two in each 32. The codes are kept one to a byte here.
#include <cmath>
#include <cstdint>

constexpr int kTile = 128;
constexpr int kGroup = 32;

float scale_of(std::uint8_t exponent) { return exponent == 255 ? NAN : std::ldexp(1.0f, exponent - 127); }

extern "C" void scaled_product(const T* x, const std::int8_t* w, const std::uint8_t* scales, T* y, int m, int n,
                               int k) {
  const int padded = (k + kTile - 1) / kTile * kTile;
  for (long row = 0; row < m; ++row) {
    for (long column = 0; column < n; ++column) {
      float sum = 0;
      for (int i = 0; i < padded; ++i) {
        const bool inside = i < k;
        const float value = inside ? float(x[row * k + i]) : 0;
        const float code = inside ? w[column * k + i] : 0;
        const std::uint8_t exponent = inside || BUG ? scales[column * (k / kGroup) + i / kGroup] : 0;
        sum += value * (code * scale_of(exponent));
      }
      y[row * n + column] = T(sum);
    }
  }
}
