// C [m, n] = A [m, k] B [k, n] in two launches from a host launcher: partial products over slices of k, then their sum.
#include <cuda_runtime.h>

namespace {

__global__ void multiply_slices(const DTYPE* a, const DTYPE* b, float* partials, int m, int n, int k) {
  const int i = blockIdx.x * THREADS + threadIdx.x;
  if (i >= m * n) {
    return;
  }
  const int slice = (k + SPLITS - 1) / SPLITS;
  const int first = blockIdx.y * slice;
  float sum = 0.0F;
  for (int depth = first; depth < min(first + slice, k); ++depth) {
    sum += static_cast<float>(a[i / n * k + depth]) * static_cast<float>(b[depth * n + i % n]);
  }
  partials[blockIdx.y * m * n + i] = sum;
}

__global__ void add_slices(const float* partials, DTYPE* c, int elements) {
  const int i = blockIdx.x * THREADS + threadIdx.x;
  if (i >= elements) {
    return;
  }
  float sum = 0.0F;
  for (int split = 0; split < SPLITS; ++split) {
    sum += partials[split * elements + i];
  }
  c[i] = static_cast<DTYPE>(sum);
}

}  // namespace

extern "C" int gemm_split_k(const DTYPE* a, const DTYPE* b, float* partials, DTYPE* c, int m, int n, int k,
                            cudaStream_t stream) {
  const int blocks = (m * n + THREADS - 1) / THREADS;
  multiply_slices<<<dim3(blocks, SPLITS), THREADS, 0, stream>>>(a, b, partials, m, n, k);
  add_slices<<<blocks, THREADS, 0, stream>>>(partials, c, m * n);
  return cudaGetLastError();
}
