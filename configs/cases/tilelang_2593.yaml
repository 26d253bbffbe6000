# TileLang issue 2593. Reported wrong on 0.1.11 where the tile's width is 8 more than a multiple of 16; 32 is the control.
version: 1
name: tilelang_2593
kernel:
  toolchain: tilelang
  source: ../../kernels/tilelang/gemm.py
  entry: gemm
  params: {m: m, n: n, k: k, tile_m: tile_m, tile_n: tile_n, tile_k: tile_k, threads: threads, stages: stages,
           dtype: dtype, out_dtype: out_dtype, policy: policy}
  options: {tl.disable_warp_specialized: true}
axes:
  width: [{n: 24, tile_n: 24}, {n: 32, tile_n: 32}, {n: 40, tile_n: 40}, {n: 56, tile_n: 56}]
  rest: [{m: 64, k: 128, tile_m: 64, tile_k: 64, threads: 128, stages: 2, dtype: f16, out_dtype: f16, policy: Square}]
args:
  - {name: a, dtype: dtype, shape: [m, k]}
  - {name: b, dtype: dtype, shape: [k, n]}
  - {name: c, dtype: out_dtype, shape: [m, n], role: out}
reference:
  c: matmul(a, b)
