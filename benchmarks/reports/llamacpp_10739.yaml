version: 1
kernel:
  toolchain: cuda
  source: llamacpp_10739.cu
  entry: product
  params: {BUG: bug, T: dtype}
  grid: [rows]
  block: [threads]
  shared_bytes: 128
axes:
  bug: [0, 1]
  dtype: f16
  threads: [128, 256]
  rows: 64
  columns: [512, 1024]
where: ["columns % 2 == 0"]
args:
  - {name: a, dtype: dtype, shape: [rows, columns]}
  - {name: x, dtype: f32, shape: [columns]}
  - {name: y, dtype: f32, shape: [rows], role: out}
  - {name: columns, dtype: i32}
  - {name: a_row, dtype: i64, value: "stride(a, 0)"}
reference:
  y: a @ x
