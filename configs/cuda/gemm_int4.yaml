# bf16 times packed int4, on mma.
version: 1
name: cuda_gemm_int4
kernel:
  toolchain: cuda
  source: ../../kernels/cuda/gemm_int4.cu
  entry: gemm_int4
  params: {DTYPE: dtype, OUT_DTYPE: out_dtype, THREADS: threads, TILE_M: tile_m, TILE_N: tile_n, TILE_K: tile_k}
  grid: ["cdiv(m, tile_m)", "cdiv(n, tile_n)"]
  block: [threads]
axes:
  threads: [128, 256]
  dtype: bf16
  out_dtype: [f32, bf16]
  tile:
    - {tile_m: 64, tile_n: 16, tile_k: 16}
    - {tile_m: 32, tile_n: 32, tile_k: 32}
    - {tile_m: 16, tile_n: 64, tile_k: 64}
  size:
    - {m: 1, n: 3, k: 2}
    - {m: 64, n: 64, k: 64}
    - {m: 67, n: 72, k: 138}
    - {m: 19, n: 21, k: 2050}
where: ["k % 2 == 0"]
args:
  - {name: a, dtype: dtype, shape: [m, k]}
  - {name: packed, dtype: i8, shape: [k // 2, n]}
  - {name: c, dtype: out_dtype, shape: [m, n], role: out}
  - {name: m, dtype: i32}
  - {name: n, dtype: i32}
  - {name: k, dtype: i32}
reference:
  c: matmul(a, unpack_int4(packed, axis=0))
