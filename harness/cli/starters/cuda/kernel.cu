// y = A x, a block to a row. The suite defines T and THREADS.
__global__ void matvec(const T* a, const T* x, float* y, int m, int n) {
  __shared__ float partial[THREADS];
  const T* row = a + static_cast<long long>(blockIdx.x) * n;
  float sum = 0;
  for (int column = threadIdx.x; column < n; column += THREADS) {
    sum += static_cast<float>(row[column]) * static_cast<float>(x[column]);
  }
  partial[threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int thread = 1; thread < THREADS; ++thread) {
      sum += partial[thread];
    }
    y[blockIdx.x] = sum;
  }
}
