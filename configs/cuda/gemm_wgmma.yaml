# GEMM on wgmma, with A plain or transposed and B as narrow as 16.
version: 1
name: cuda_gemm_wgmma
kernel:
  toolchain: cuda
  source: ../../kernels/cuda/gemm_wgmma.cu
  entry: gemm_wgmma
  arch: sm_90a
  params: {DTYPE: dtype, THREADS: threads, TRANSPOSE_A: transpose_a, TILE_M: tile_m, TILE_N: tile_n, TILE_K: tile_k}
  grid: ["cdiv(m, tile_m)", "cdiv(n, tile_n)"]
  block: [threads]
axes:
  threads: [128, 256]
  dtype: [f16, bf16]
  transpose_a: [false, true]
  tile:
    - {tile_m: 64, tile_n: 16, tile_k: 64}
    - {tile_m: 64, tile_n: 48, tile_k: 16}
    - {tile_m: 64, tile_n: 64, tile_k: 32}
    - {tile_m: 128, tile_n: 32, tile_k: 32}
  size:
    - {m: 1, n: 1, k: 1}
    - {m: 64, n: 16, k: 64}
    - {m: 67, n: 53, k: 131}
    - {m: 200, n: 72, k: 520}
    - {m: 19, n: 21, k: 2051}
where: ["tile_m * 2 <= threads"]
args:
  - {name: a, dtype: dtype, shape: ["k if transpose_a else m", "m if transpose_a else k"]}
  - {name: b, dtype: dtype, shape: [k, n]}
  - {name: c, dtype: f32, shape: [m, n], role: out}
  - {name: m, dtype: i32}
  - {name: n, dtype: i32}
  - {name: k, dtype: i32}
reference:
  c: matmul(transpose(a) if transpose_a else a, b)
