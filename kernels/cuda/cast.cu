// Y = X in another dtype. EXACT_DTYPE holds every value of X, so there is only one rounding.

extern "C" __global__ void __launch_bounds__(THREADS) cast(const DTYPE* x, OUT_DTYPE* y, int n) {
  for (int item = 0; item < ITEMS; ++item) {
    const int i = (blockIdx.x * ITEMS + item) * THREADS + threadIdx.x;
    if (i < n) {
      const auto value = static_cast<EXACT_DTYPE>(x[i]);
      y[i] = static_cast<OUT_DTYPE>(value);
    }
  }
}
