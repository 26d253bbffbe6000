# Split-K GEMM: a host launcher starts two kernels that share a scratch buffer.
version: 1
name: cuda_gemm_split_k
kernel:
  toolchain: cuda
  source: ../../kernels/cuda/gemm_split_k.cu
  launcher: gemm_split_k
  params: {DTYPE: dtype, THREADS: threads, SPLITS: splits}
axes:
  dtype: [f32, f16]
  tile: [{threads: 96, splits: 3}, {threads: 256, splits: 8}]
  size:
    - {m: 1, n: 1, k: 1}
    - {m: 64, n: 96, k: 96}
    - {m: 67, n: 53, k: 131}
args:
  - {name: a, dtype: dtype, shape: [m, k]}
  - {name: b, dtype: dtype, shape: [k, n]}
  - {name: partials, dtype: f32, shape: [splits, m, n], role: scratch}
  - {name: c, dtype: dtype, shape: [m, n], role: out}
  - {name: m, dtype: i32}
  - {name: n, dtype: i32}
  - {name: k, dtype: i32}
reference:
  c: matmul(a, b)
