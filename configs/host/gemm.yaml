# Tiled, threaded GEMM. The rows of A are padded, so its stride is not k.
version: 1
name: host_gemm
kernel:
  toolchain: host
  source: ../../kernels/host/gemm.cpp
  entry: gemm
  params: {DTYPE: dtype, THREADS: threads, TILE_M: tile_m, TILE_N: tile_n, TILE_K: tile_k}
axes:
  threads: [1, 3]
  dtype: [f32, f16, bf16]
  tile:
    - {tile_m: 8, tile_n: 16, tile_k: 8}
    - {tile_m: 32, tile_n: 24, tile_k: 32}
  size:
    - {m: 1, n: 1, k: 1}
    - {m: 32, n: 48, k: 64}
    - {m: 67, n: 53, k: 131}
    - {m: 9, n: 21, k: 2051}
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
