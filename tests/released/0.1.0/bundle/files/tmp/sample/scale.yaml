version: 1
name: scale
kernel: {toolchain: host, source: scale.cpp, entry: scale, params: {UNROLL: unroll}}
axes:
  unroll: [1, 2, 4]
  n: [64, 67]
args:
  - {name: x, dtype: f32, shape: [n]}
  - {name: y, dtype: f32, shape: [n], role: out}
  - {name: n, dtype: i32}
reference:
  y: 2 * x
