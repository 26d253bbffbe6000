// A product of a matrix and a vector, one block to a row. The first warp adds up what the warps found.
constexpr int kWarp = 32;

__device__ float warp_sum(float value) {
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(~0U, value, distance);
  }
  return value;
}

extern "C" __global__ void product(const T* a, const float* x, float* y, int columns, long long a_row) {
  extern __shared__ float by_warp[];
  const int thread = threadIdx.x;
  if (thread < kWarp) {
    by_warp[thread] = 0;
  }
  __syncthreads();
  float sum = 0;
  for (int c = thread; c < columns; c += blockDim.x) {
    sum += float(a[blockIdx.x * a_row + c]) * x[c];
  }
  by_warp[thread / kWarp] = warp_sum(sum);
  __syncthreads();
  if (thread < kWarp + BUG) {
    sum = warp_sum(by_warp[thread]);
    if (thread == 0) {
      y[blockIdx.x] = sum;
    }
  }
}
