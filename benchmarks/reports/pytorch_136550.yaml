version: 1
kernel: {toolchain: host, source: pytorch_136550.cpp, entry: split_product, params: {BUG: bug, T: dtype}}
axes:
  bug: [0, 1]
  dtype: f16
  size: [{n: 64, k: 128}, {n: 256, k: 256}]
args:
  - {name: x, dtype: dtype, shape: [k]}
  - {name: w, dtype: dtype, shape: [k, n]}
  - {name: y, dtype: f32, shape: [n], role: out}
  - {name: n, dtype: i32}
  - {name: k, dtype: i32}
reference:
  y: x @ w
