# A wide sweep for the newest Triton, with B in both layouts.
version: 1
name: triton_wide
kernel:
  toolchain: triton
  source: ../../kernels/triton/gemm.py
  entry: gemm
  params: {TILE_M: tile_m, TILE_N: tile_n, TILE_K: tile_k, num_warps: warps, num_stages: stages}
  grid: ["cdiv(m, tile_m)", "cdiv(n, tile_n)"]
axes:
  warps: [1, 2, 4, 8, 16]
  types:
    - {dtype: f16, out_dtype: f32}
    - {dtype: bf16, out_dtype: bf16}
    - {dtype: f32, out_dtype: f32}
  tile:
    - {tile_m: 16, tile_n: 16, tile_k: 16, stages: 1}
    - {tile_m: 64, tile_n: 16, tile_k: 64, stages: 2}
    - {tile_m: 16, tile_n: 128, tile_k: 32, stages: 3}
    - {tile_m: 128, tile_n: 32, tile_k: 16, stages: 5}
    - {tile_m: 64, tile_n: 64, tile_k: 32, stages: 4}
  size:
    - {m: 208, n: 112, k: 272, k_major: 0}
    - {m: 131, n: 72, k: 144, k_major: 1}
args:
  - {name: a, dtype: dtype, shape: [m, k]}
  - {name: b, dtype: dtype, shape: [k, n], strides: ["k_major + (1 - k_major) * n", "k_major * k + (1 - k_major)"]}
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
