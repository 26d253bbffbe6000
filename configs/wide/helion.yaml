# A wide sweep for the newest Helion: each way to index and to deal out tiles.
version: 1
name: helion_wide
kernel:
  toolchain: helion
  source: ../../kernels/helion/gemm.py
  entry: gemm
  params: {block_sizes: [tile_m, tile_n, tile_k], num_warps: warps, num_stages: stages, indexing: indexing,
           pid_type: pid_type, l2_groupings: [group]}
axes:
  dtype: [f16, bf16]
  size: [{m: 200, n: 136, k: 264}]
  indexing: [pointer, tensor_descriptor]
  order:
    - {pid_type: flat, group: 4}
    - {pid_type: persistent_blocked, group: 1}
    - {pid_type: persistent_interleaved, group: 2}
  tile:
    - {tile_m: 16, tile_n: 16, tile_k: 16, warps: 1, stages: 1}
    - {tile_m: 64, tile_n: 16, tile_k: 64, warps: 8, stages: 2}
    - {tile_m: 32, tile_n: 128, tile_k: 32, warps: 2, stages: 5}
    - {tile_m: 128, tile_n: 64, tile_k: 32, warps: 16, stages: 3}
args:
  - {name: a, dtype: dtype, shape: [m, k]}
  - {name: b, dtype: dtype, shape: [k, n]}
  - {name: c, dtype: dtype, shape: [m, n], role: out, returned: 0}
reference:
  c: matmul(a, b)
