using f64 = double;
#include <cuda_fp16.h>
using f16 = __half;
using i16 = short;

extern "C" __global__ void kernel(const f64* x0, const i16* x2, const i16* x6, i16* cast_clamp_out,
                                  i16* cast_clamp_out_2, f16* cast_clamp_out_3) {
  f64 v0 = x0[int(threadIdx.x)];
  f16 v1 = static_cast<f16>(float(v0));
  i16 v2 = x2[int(threadIdx.x)];
  i16 v5 = i16(v2 < i16(0) ? i16(0) : i16(12) < v2 ? i16(12) : v2);
  i16 v6 = x6[int(threadIdx.x)];
  i16 v9 = i16(v6 < i16(-15750) ? i16(-15750) : i16(16060) < v6 ? i16(16060) : v6);
  cast_clamp_out[int(threadIdx.x)] = v9;
  cast_clamp_out_2[int(threadIdx.x)] = v5;
  cast_clamp_out_3[int(threadIdx.x)] = v1;
}
