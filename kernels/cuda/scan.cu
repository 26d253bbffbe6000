// The inclusive prefix sum along each row of X [rows, columns]. A block takes one row, THREADS * ITEMS values a step.

static_assert(THREADS % 32 == 0, "the shuffles need whole warps");
constexpr int kWarps = THREADS / 32;

// The sum of `value` over the threads before this one. `total` gets the sum over the whole block.
__device__ inline SUM_DTYPE block_exclusive_sum(SUM_DTYPE value, SUM_DTYPE& total) {
  __shared__ SUM_DTYPE warp_totals[kWarps];
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  for (int offset = 1; offset < 32; offset *= 2) {
    const SUM_DTYPE other = __shfl_up_sync(0xffffffffU, value, offset);
    if (lane >= offset) {
      value += other;
    }
  }
  if (lane == 31) {
    warp_totals[warp] = value;
  }
  // Subtracting the thread's own value from the inclusive sum would cancel, so ask the neighbour.
  const SUM_DTYPE neighbour = __shfl_up_sync(0xffffffffU, value, 1);
  SUM_DTYPE before = lane == 0 ? 0 : neighbour;
  __syncthreads();  // The totals are written.
  total = 0;
  for (int w = 0; w < kWarps; ++w) {
    if (w == warp) {
      before += total;
    }
    total += warp_totals[w];
  }
  __syncthreads();  // The next call may overwrite them.
  return before;
}

extern "C" __global__ void __launch_bounds__(THREADS) scan(const DTYPE* x, OUT_DTYPE* y, int columns) {
  x += blockIdx.x * columns;
  y += blockIdx.x * columns;
  SUM_DTYPE carry = 0;
  for (int start = 0; start < columns; start += THREADS * ITEMS) {
    const int first = start + threadIdx.x * ITEMS;
    SUM_DTYPE prefixes[ITEMS];
    SUM_DTYPE running = 0;
    for (int i = 0; i < ITEMS; ++i) {
      running += first + i < columns ? static_cast<SUM_DTYPE>(x[first + i]) : 0;
      prefixes[i] = running;
    }
    SUM_DTYPE total;
    const SUM_DTYPE before = carry + block_exclusive_sum(running, total);
    for (int i = 0; i < ITEMS; ++i) {
      if (first + i < columns) {
        y[first + i] = static_cast<OUT_DTYPE>(before + prefixes[i]);
      }
    }
    carry += total;
  }
}
