# cuBLAS as a kernel that this project did not write. The shapes reach its tiled, split-K and matrix-vector paths.
version: 1
name: cublas
kernel:
  toolchain: cuda
  source: cublas.cu
  launcher: cublas_gemm
  params: {DTYPE: dtype}
  flags: [-lcublas]
axes:
  dtype: [f32, f16, bf16]
  size: [{m: 1, n: 96}, {m: 33, n: 41}, {m: 128, n: 64}]
  k: [7, 64, 520, 4096, 16384]
args:
  - {name: a, dtype: dtype, shape: [m, k]}
  - {name: b, dtype: dtype, shape: [k, n]}
  - {name: c, dtype: dtype, shape: [m, n], role: out}
  - {name: m, dtype: i32}
  - {name: n, dtype: i32}
  - {name: k, dtype: i32}
reference:
  c: matmul(a, b)
