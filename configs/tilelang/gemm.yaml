# GEMM with T.gemm, over tiles that do not divide the sizes.
version: 1
name: tilelang_gemm
kernel:
  toolchain: tilelang
  source: ../../kernels/tilelang/gemm.py
  entry: gemm
  params: {m: m, n: n, k: k, tile_m: tile_m, tile_n: tile_n, tile_k: tile_k, threads: threads, stages: stages,
           dtype: dtype, out_dtype: out_dtype, policy: policy}
axes:
  threads: [128, 256]
  types:
    - {dtype: f16, out_dtype: f16}
    - {dtype: bf16, out_dtype: f32}
  tile:
    - {tile_m: 128, tile_n: 64, tile_k: 32, stages: 3}
    - {tile_m: 64, tile_n: 128, tile_k: 64, stages: 1}
  policy: [Square]
  size: [{m: 200, n: 136, k: 264}]
args:
  - {name: a, dtype: dtype, shape: [m, k]}
  - {name: b, dtype: dtype, shape: [k, n]}
  - {name: c, dtype: out_dtype, shape: [m, n], role: out}
reference:
  c: matmul(a, b)
