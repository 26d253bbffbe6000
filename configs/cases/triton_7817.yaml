# Triton issue 7817. A scan of one column, times a dot, trips an assertion at 32 rows and not at 16.
version: 1
name: triton_7817
kernel:
  toolchain: triton
  source: ../../kernels/cases/triton_7817.py
  entry: scaled_gram
  params: {ROWS: rows, num_warps: 4}
  grid: [1]
axes:
  rows: [16, 32]
args:
  - {name: column, dtype: f32, shape: [rows, 1]}
  - {name: x, dtype: f32, shape: [rows, 16]}
  - {name: out, dtype: f32, shape: [rows, rows], role: out}
reference:
  out: cumsum(column, axis=0) * matmul(x, transpose(x))
