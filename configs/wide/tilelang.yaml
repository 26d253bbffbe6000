# A wide sweep for the newest TileLang. A tile that the warps cannot share out is refused on purpose.
version: 1
name: tilelang_wide
kernel:
  toolchain: tilelang
  source: ../../kernels/tilelang/gemm.py
  entry: gemm
  params: {m: m, n: n, k: k, tile_m: tile_m, tile_n: tile_n, tile_k: tile_k, threads: threads, stages: stages,
           dtype: dtype, out_dtype: out_dtype, policy: policy}
  options: {tl.disable_warp_specialized: plain}
axes:
  threads: [64, 128, 256, 384]
  policy: [Square, FullRow, FullCol]
  tile:
    - {tile_m: 64, tile_n: 16, tile_k: 64, stages: 1, dtype: f16, out_dtype: f32, plain: true}
    - {tile_m: 64, tile_n: 24, tile_k: 64, stages: 2, dtype: f16, out_dtype: f16, plain: true}
    - {tile_m: 128, tile_n: 40, tile_k: 32, stages: 3, dtype: bf16, out_dtype: f32, plain: false}
    - {tile_m: 192, tile_n: 48, tile_k: 16, stages: 2, dtype: bf16, out_dtype: bf16, plain: false}
    - {tile_m: 48, tile_n: 96, tile_k: 48, stages: 4, dtype: f16, out_dtype: f32, plain: true}
    - {tile_m: 16, tile_n: 192, tile_k: 32, stages: 0, dtype: bf16, out_dtype: f32, plain: true}
    - {tile_m: 256, tile_n: 32, tile_k: 32, stages: 2, dtype: f16, out_dtype: f32, plain: false}
    - {tile_m: 192, tile_n: 96, tile_k: 64, stages: 3, dtype: f16, out_dtype: f16, plain: true}
  size: [{m: 264, n: 200, k: 208}]
args:
  - {name: a, dtype: dtype, shape: [m, k]}
  - {name: b, dtype: dtype, shape: [k, n]}
  - {name: c, dtype: out_dtype, shape: [m, n], role: out}
unsupported_if: ["No valid warp partition"]
reference:
  c: matmul(a, b)
