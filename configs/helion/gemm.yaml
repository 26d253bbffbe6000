# GEMM that returns its result.
version: 1
name: helion_gemm
kernel:
  toolchain: helion
  source: ../../kernels/helion/gemm.py
  entry: gemm
  params: {block_sizes: [tile_m, tile_n, tile_k], num_warps: warps, num_stages: stages}
axes:
  dtype: [f16, bf16, f32]
  size: [{m: 200, n: 72, k: 136}]
  warps: [4, 8]
  tile:
    - {tile_m: 64, tile_n: 16, tile_k: 32, stages: 1}
    - {tile_m: 64, tile_n: 64, tile_k: 64, stages: 3}
where:  # Helion indexes in 32 bits by default
  - "layout_of_a not in ['past_2_31', 'past_2_32']"
  - "layout_of_b not in ['past_2_31', 'past_2_32']"
args:
  - {name: a, dtype: dtype, shape: [m, k]}
  - {name: b, dtype: dtype, shape: [k, n]}
  - {name: c, dtype: dtype, shape: [m, n], role: out, returned: 0}
reference:
  c: matmul(a, b)
