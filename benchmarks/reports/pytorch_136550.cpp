// A product of a vector and a matrix, whose blocks of K add into the output. A hook clears it before the launch.
#include <algorithm>

constexpr int kBlock = 32;

extern "C" void split_product(const T* x, const T* w, float* y, int n, int k) {
  if (!BUG) {
    std::fill_n(y, n, 0.0f);
  }
  for (long first = 0; first < k; first += kBlock) {
    for (int column = 0; column < n; ++column) {
      float sum = 0;
      for (long i = first; i < first + kBlock && i < k; ++i) {
        sum += float(x[i]) * float(w[i * n + column]);
      }
      y[column] += sum;
    }
  }
}
