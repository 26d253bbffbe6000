// Y = FACTOR * X, with the fault that a FAULT_ macro names.

#if defined(FAULT_compile_assert)
static_assert(FACTOR < 0, "planted assertion");
#elif defined(FAULT_compile_error)
__device__ int planted = undeclared_name;
#endif

__device__ int launches = 0;

__device__ inline unsigned long long nanoseconds() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

extern "C" __global__ void scale(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) {
    return;
  }
  y[i] = FACTOR * x[i];
  if (i != 0) {
    return;
  }
#if defined(FAULT_wrong)
  y[0] = -y[0];
#elif defined(FAULT_flaky)
  if (++launches % 4 == 0) {
    y[0] = -y[0];
  }
#elif defined(FAULT_crash)
  // Page zero is never mapped. The address depends on n so that the compiler cannot drop the store.
  *reinterpret_cast<volatile float*>(static_cast<unsigned long long>(n % 2 + 1) * 256) = 0.0F;
#elif defined(FAULT_timeout)
  // Only the first launch stalls, and it ends by itself, so that a shared GPU is never left hanging.
  const unsigned long long end = nanoseconds() + (++launches == 1 ? 6000000000ULL : 0);
  while (nanoseconds() < end) {
  }
#endif
}
