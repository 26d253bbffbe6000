using i16 = short;
using u32 = unsigned;

extern "C" __global__ void kernel(const u32* x0, i16* out) {
  u32 v0 = x0[int(threadIdx.x)];
  u32 v2 = __vadd2(v0, u32(9));
  i16 v3 = static_cast<i16>(v2);
  out[int(threadIdx.x)] = v3;
}
