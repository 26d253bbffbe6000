// Appends the positive values of X to `kept`, in any order, and counts them.
// A block gathers its values in shared memory, so that it needs only one global atomic.

extern "C" __global__ void __launch_bounds__(THREADS) compact(const DTYPE* x, DTYPE* kept, int* count, int n) {
  __shared__ DTYPE gathered[THREADS * ITEMS];
  __shared__ int block_count;
  __shared__ int block_start;
  if (threadIdx.x == 0) {
    block_count = 0;
  }
  __syncthreads();  // The count is cleared.
  for (int item = 0; item < ITEMS; ++item) {
    const int i = (blockIdx.x * ITEMS + item) * THREADS + threadIdx.x;
    if (i < n && static_cast<float>(x[i]) > 0.0F) {
      gathered[atomicAdd(&block_count, 1)] = x[i];
    }
  }
  __syncthreads();  // The values are gathered.
  if (threadIdx.x == 0) {
    block_start = atomicAdd(count, block_count);
  }
  __syncthreads();  // The block's range is known.
  for (int i = threadIdx.x; i < block_count; i += THREADS) {
    kept[block_start + i] = gathered[i];
  }
}
