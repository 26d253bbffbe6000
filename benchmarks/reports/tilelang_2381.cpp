// A tiled product. Each tile of K is covered by instructions that take 16 terms. The real fix refuses other tiles.
constexpr int kTermsInTile = BUG ? TILE_K / 16 * 16 : TILE_K;

extern "C" void product(const T* a, const T* b, float* c, int m, int n, int k) {
  for (long row = 0; row < m; ++row) {
    for (int column = 0; column < n; ++column) {
      float sum = 0;
      for (long first = 0; first < k; first += TILE_K) {
        for (long i = first; i < first + kTermsInTile && i < k; ++i) {
          sum += float(a[row * k + i]) * float(b[i * n + column]);
        }
      }
      c[row * n + column] = sum;
    }
  }
}
