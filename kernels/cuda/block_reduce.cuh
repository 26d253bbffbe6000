// Reductions over a block of THREADS threads, which need not be a whole number of warps.
#pragma once

constexpr int kWarps = (THREADS + 31) / 32;

struct Add {
  __device__ float operator()(float x, float y) const { return x + y; }
};

// Unlike fmaxf, this keeps a NaN, as NumPy does.
struct Max {
  __device__ float operator()(float x, float y) const { return x > y || x != x ? x : y; }
};

__device__ inline float minus_infinity() { return __uint_as_float(0xff800000U); }

// Every thread of the block must call this, and every thread gets the result.
template <typename Combine>
__device__ float block_reduce(float value, Combine combine) {
  __shared__ float partials[kWarps];
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  const int lanes = min(32, THREADS - warp * 32);
  const unsigned mask = 0xffffffffU >> (32 - lanes);
  for (int offset = 16; offset > 0; offset /= 2) {
    const float other = __shfl_down_sync(mask, value, offset);
    if (lane + offset < lanes) {
      value = combine(value, other);
    }
  }
  if (lane == 0) {
    partials[warp] = value;
  }
  __syncthreads();  // The partials are written.
  float result = partials[0];
  for (int w = 1; w < kWarps; ++w) {
    result = combine(result, partials[w]);
  }
  __syncthreads();  // The next call may overwrite them.
  return result;
}
