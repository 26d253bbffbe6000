version: 1
kernel: {toolchain: host, source: llamacpp_8798.cpp, entry: product, params: {BUG: bug, T: dtype}}
axes:
  bug: [0, 1]
  dtype: f16
  rows: 64
  columns: [256, 512]
where: ["columns % 32 == 0"]
args:
  - {name: a, dtype: dtype, shape: [rows, columns]}
  - {name: x, dtype: f32, shape: [columns]}
  - {name: y, dtype: f32, shape: [rows], role: out}
  - {name: rows, dtype: i32}
  - {name: columns, dtype: i32}
reference:
  y: a @ x
