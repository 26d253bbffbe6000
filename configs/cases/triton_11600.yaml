# Triton issue 11600. A gather from a small tensor trips an assertion with two warps, and not with one.
version: 1
name: triton_11600
kernel:
  toolchain: triton
  source: ../../kernels/cases/triton_11600.py
  entry: spread_pairs
  params: {num_warps: warps}
  grid: [1]
axes:
  warps: [1, 2]
args:
  - {name: pairs, dtype: i32, shape: [8, 2]}
  - {name: out, dtype: i32, shape: [8, 8], role: out}
reference:
  out: take_along_axis(pairs, (arange(8)[:, None] + arange(8)) % 2, axis=1)
