extern "C" void scale(const float* x, float* y, int n) {
#ifdef SHORT_LOOP
  if (UNROLL == 4) n -= n % 4;
#endif
  for (int i = 0; i < n; ++i) y[i] = 2 * x[i];
}
