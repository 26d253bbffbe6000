# ptxas 13.0 gets a chain of max(x, -x) wrong for Hopper. It is right at -O0, and with one row.
version: 1
name: ptxas_largest_size
kernel:
  toolchain: cuda
  source: ../../kernels/cases/ptxas_largest_size.cu
  entry: largest_size
  params: {ROWS: rows}
  grid: [1]
  block: [128]
axes:
  rows: [1, 6]
args:
  - {name: x, dtype: i32, shape: [rows, 128], min: -1000000, max: 1000000}
  - {name: y, dtype: i32, shape: [128], role: out}
reference:
  y: max(abs(x), axis=0)
