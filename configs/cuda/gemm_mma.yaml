# GEMM on mma, from swizzled shared memory.
version: 1
name: cuda_gemm_mma
kernel:
  toolchain: cuda
  source: ../../kernels/cuda/gemm_mma.cu
  entry: gemm_mma
  params: {DTYPE: dtype, OUT_DTYPE: out_dtype, THREADS: threads, TILE_M: tile_m, TILE_N: tile_n, TILE_K: tile_k}
  grid: ["cdiv(m, tile_m)", "cdiv(n, tile_n)"]
  block: [threads]
axes:
  threads: [64, 128, 256]
  types:
    - {dtype: f16, out_dtype: f16}
    - {dtype: f16, out_dtype: f32}
    - {dtype: bf16, out_dtype: bf16}
  tile:
    - {tile_m: 64, tile_n: 16, tile_k: 16}
    - {tile_m: 32, tile_n: 32, tile_k: 32}
    - {tile_m: 64, tile_n: 48, tile_k: 64}
  size:
    - {m: 1, n: 1, k: 1}
    - {m: 64, n: 96, k: 64}
    - {m: 67, n: 53, k: 131}
    - {m: 200, n: 104, k: 520}
    - {m: 19, n: 21, k: 2051}
args:
  - {name: a, dtype: dtype, shape: [m, k]}
  - {name: b, dtype: dtype, shape: [k, n]}
  - {name: c, dtype: out_dtype, shape: [m, n], role: out}
  - {name: m, dtype: i32}
  - {name: n, dtype: i32}
  - {name: k, dtype: i32}
reference:
  c: matmul(a, b)
