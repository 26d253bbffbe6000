// y = A x, a block to a row. The suite defines MATVEC_TYPE and MATVEC_THREADS.
__global__ void matvec(const MATVEC_TYPE* a, const MATVEC_TYPE* x, float* y, int m, int n) {
  __shared__ float partial[MATVEC_THREADS];
  const MATVEC_TYPE* row = a + static_cast<long long>(blockIdx.x) * n;
  float sum = 0;
  for (int column = threadIdx.x; column < n; column += MATVEC_THREADS) {
    sum += static_cast<float>(row[column]) * static_cast<float>(x[column]);
  }
  partial[threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int thread = 1; thread < MATVEC_THREADS; ++thread) {
      sum += partial[thread];
    }
    y[blockIdx.x] = sum;
  }
}
