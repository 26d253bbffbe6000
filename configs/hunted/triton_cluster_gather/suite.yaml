# A gather from a product meets an assertion in a cluster of two blocks.
version: 1
name: triton_cluster_gather
kernel:
  toolchain: triton
  source: kernel.py
  entry: kernel
  grid: [1]
  params: {num_ctas: 2}
args:
  - {name: x, dtype: f16, shape: [16, 16]}
  - {name: places, dtype: i32, shape: [16, 1], min: 3, max: 3}
  - {name: out, dtype: f32, shape: [16, 1], role: out}
reference:
  out: (x @ x)[:, 3:4]
