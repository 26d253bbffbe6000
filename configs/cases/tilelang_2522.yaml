# TileLang issue 2522. Reported on 0.1.11: with two warp groups, rows 64-127 and 128-191 trade places.
# One warp group is the control.
version: 1
name: tilelang_2522
kernel:
  toolchain: tilelang
  source: ../../kernels/tilelang/gemm.py
  entry: gemm
  params: {m: m, n: n, k: k, tile_m: tile_m, tile_n: tile_n, tile_k: tile_k, threads: threads, stages: stages,
           dtype: dtype, out_dtype: out_dtype, policy: policy}
axes:
  threads: [128, 256]
  size: [{m: 256, n: 128, k: 64, tile_m: 256, tile_n: 128, tile_k: 32}]
  rest: [{stages: 2, dtype: f16, out_dtype: f32, policy: FullRow}]
args:
  - {name: a, dtype: dtype, shape: [m, k]}
  - {name: b, dtype: dtype, shape: [k, n]}
  - {name: c, dtype: out_dtype, shape: [m, n], role: out}
reference:
  c: matmul(a, b)
