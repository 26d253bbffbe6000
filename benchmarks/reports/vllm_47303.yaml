version: 1
kernel: {toolchain: host, source: vllm_47303.cpp, entry: scaled_product, params: {BUG: bug, T: dtype}}
axes:
  bug: [0, 1]
  dtype: bf16
  m: 16
  n: 32
  k: [256, 512]
where: ["k % 32 == 0"]
args:
  - {name: x, dtype: dtype, shape: [m, k]}
  - {name: w, dtype: i8, shape: [n, k], min: -6, max: 6}
  - {name: scales, dtype: u8, shape: [n, k // 32], min: 120, max: 130}
  - {name: y, dtype: dtype, shape: [m, n], role: out}
  - {name: m, dtype: i32}
  - {name: n, dtype: i32}
  - {name: k, dtype: i32}
reference:
  weights: w * repeat(exp2(cast(scales, f32) - 127), 32, axis=1)
  y: x @ weights.T
