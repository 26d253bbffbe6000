# bf16 times packed int4, over block sizes and ragged sizes.
version: 1
name: helion_int4_gemm
kernel:
  toolchain: helion
  source: ../../kernels/helion/int4_gemm.py
  entry: tiled_by_pairs
  params: {block_sizes: [block_m, block_n, block_k // 2]}
axes:
  size:
    - {m: 128, n: 128, k: 256}
    - {m: 64, n: 72, k: 136}
    - {m: 19, n: 21, k: 522}
  block:
    - {block_m: 16, block_n: 16, block_k: 32}
    - {block_m: 64, block_n: 32, block_k: 64}
    - {block_m: 32, block_n: 64, block_k: 128}
where:  # Helion indexes in 32 bits by default, and drops a dimension of 1
  - "k % 2 == 0 and k >= 4 and n >= 2"
  - "layout_of_a not in ['past_2_31', 'past_2_32']"
  - "layout_of_packed not in ['past_2_31', 'past_2_32']"
args:
  - {name: a, dtype: bf16, shape: [m, k]}
  - {name: packed, dtype: i8, shape: [k // 2, n]}
  - {name: c, dtype: f32, shape: [m, n], role: out, returned: 0}
reference:
  c: matmul(a, unpack_int4(packed, axis=0))
