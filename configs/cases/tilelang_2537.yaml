# TileLang issue 2537. Reported on 0.1.11: twelve warps cover 96 of 104 columns. Later releases refuse the kernel.
version: 1
name: tilelang_2537
kernel:
  toolchain: tilelang
  source: ../../kernels/tilelang/gemm.py
  entry: gemm
  params: {m: m, n: n, k: k, tile_m: tile_m, tile_n: tile_n, tile_k: tile_k, threads: threads, stages: stages,
           dtype: dtype, out_dtype: out_dtype, policy: policy}
axes:
  width: [{n: 96, tile_n: 96}, {n: 104, tile_n: 104}]
  rest: [{m: 16, k: 32, tile_m: 16, tile_k: 32, threads: 384, stages: 0, dtype: f16, out_dtype: f32, policy: Square}]
args:
  - {name: a, dtype: dtype, shape: [m, k]}
  - {name: b, dtype: dtype, shape: [k, n]}
  - {name: c, dtype: out_dtype, shape: [m, n], role: out}
reference:
  c: matmul(a, b)
