# Triton issue 7749. Neighbours are taken to share a quotient, which truncating division breaks below zero.
# Reported wrong for a base of -64 with 1 and 2 warps.
version: 1
name: triton_7749
kernel:
  toolchain: triton
  source: ../../kernels/cases/triton_7749.py
  entry: quotients
  params: {num_warps: warps}
  grid: [1]
axes:
  warps: [1, 2, 4]
  base: [-64, -63, 64]
args:
  - {name: out, dtype: i32, shape: [128], role: out}
  - {name: base, dtype: i32}
reference:
  out: trunc_div(base + arange(128), 32)
