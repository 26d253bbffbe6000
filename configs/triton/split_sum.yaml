# Two launches behind a Python wrapper that returns its result. It cannot be bundled.
version: 1
name: triton_split_sum
kernel:
  toolchain: triton
  source: ../../kernels/triton/split_sum.py
  entry: sum_pieces
  call: ../../kernels/triton/split_sum.py:row_sums
  params: {piece: piece, warps: warps}
axes:
  warps: [4]
  piece: [128, 1024]
  dtype: [f32, bf16]
  size: [{rows: 9, columns: 3001}]
args:
  - {name: x, dtype: dtype, shape: [rows, columns]}
  - {name: sums, dtype: f32, shape: [rows], role: out, returned: 0}
reference:
  sums: sum(x, axis=1)
