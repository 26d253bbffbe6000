# A product of a transposed tile with itself meets an assertion in a cluster of two blocks.
version: 1
name: triton_cluster_transposed_dot
kernel:
  toolchain: triton
  source: kernel.py
  entry: kernel
  grid: [1]
  params: {"num_warps":4,"num_stages":3,"num_ctas":2}
inputs: [exact, normal]
args:
  - {name: x0, dtype: f16, shape: [64, 64], file: x0.npy}
  - {name: x2, dtype: f32, shape: [64, 64], file: x2.npy}
  - {name: out, dtype: f32, shape: [64, 64], role: out}
  - {name: right_out, dtype: f32, shape: [64, 64], role: hidden, file: right_out.npy}
reference:
  out: right_out + 0
