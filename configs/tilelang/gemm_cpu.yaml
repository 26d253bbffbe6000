# GEMM on TileLang's CPU target, which runs with no GPU.
version: 1
name: tilelang_gemm_cpu
kernel:
  toolchain: tilelang
  target: cpu
  source: ../../kernels/tilelang/gemm_cpu.py
  entry: gemm
  params: {m: m, n: n, k: k, tile: tile, dtype: dtype}
axes:
  tile: [4, 16]
  dtype: [f32]
  size:
    - {m: 32, n: 48, k: 64}
    - {m: 19, n: 21, k: 131}
args:
  - {name: a, dtype: dtype, shape: [m, k]}
  - {name: b, dtype: dtype, shape: [k, n]}
  - {name: c, dtype: dtype, shape: [m, n], role: out, returned: 0}
reference:
  c: matmul(a, b)
