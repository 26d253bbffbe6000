# GEMM with tl.dot. Triton compiles one kernel for sizes that 16 divides, and another for the rest.
version: 1
name: triton_gemm
kernel:
  toolchain: triton
  source: ../../kernels/triton/gemm.py
  entry: gemm
  params: {TILE_M: tile_m, TILE_N: tile_n, TILE_K: tile_k, num_warps: warps, num_stages: stages}
  grid: ["cdiv(m, tile_m)", "cdiv(n, tile_n)"]
axes:
  warps: [4, 8]
  stages: [1, 3]
  types:
    - {dtype: f16, out_dtype: f16}
    - {dtype: bf16, out_dtype: f32}
    - {dtype: f32, out_dtype: f32}
  tile:
    - {tile_m: 64, tile_n: 16, tile_k: 32}
    - {tile_m: 64, tile_n: 64, tile_k: 64}
  size:
    - {m: 128, n: 96, k: 256}
    - {m: 67, n: 53, k: 131}
args:
  - {name: a, dtype: dtype, shape: [m, k]}
  - {name: b, dtype: dtype, shape: [k, n]}
  - {name: c, dtype: out_dtype, shape: [m, n], role: out}
  - {name: m, dtype: i32}
  - {name: n, dtype: i32}
  - {name: k, dtype: i32}
  - {name: a_row, dtype: i32, value: "stride(a, 0)"}
  - {name: a_col, dtype: i32, value: "stride(a, 1)"}
  - {name: b_row, dtype: i32, value: "stride(b, 0)"}
  - {name: b_col, dtype: i32, value: "stride(b, 1)"}
reference:
  c: matmul(a, b)
