# GEMM on CUDA cores. The rows of A are padded, so its stride is not k.
version: 1
name: cuda_gemm_simt
kernel:
  toolchain: cuda
  source: ../../kernels/cuda/gemm_simt.cu
  entry: gemm_simt
  params: {DTYPE: dtype, THREADS: threads, TILE_M: tile_m, TILE_N: tile_n, TILE_K: tile_k}
  grid: ["cdiv(m, tile_m)", "cdiv(n, tile_n)"]
  block: [threads]
axes:
  threads: [64, 128, 256]
  dtype: [f32, f16, bf16]
  tile:
    - {tile_m: 16, tile_n: 16, tile_k: 8}
    - {tile_m: 32, tile_n: 48, tile_k: 16}
    - {tile_m: 64, tile_n: 32, tile_k: 32}
  size:
    - {m: 1, n: 1, k: 1}
    - {m: 64, n: 96, k: 64}
    - {m: 67, n: 53, k: 131}
    - {m: 200, n: 72, k: 520}
    - {m: 19, n: 21, k: 2051}
args:
  - {name: a, dtype: dtype, shape: [m, k], strides: [k + 3, 1]}
  - {name: b, dtype: dtype, shape: [k, n]}
  - {name: c, dtype: dtype, shape: [m, n], role: out}
  - {name: m, dtype: i32}
  - {name: n, dtype: i32}
  - {name: k, dtype: i32}
  - {name: lda, dtype: i32, value: "stride(a, 0)"}
reference:
  c: matmul(a, b)
