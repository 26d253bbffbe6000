# A product that reads another one, reshaped, meets an assertion in a cluster of two blocks.
version: 1
name: triton_cluster_reshaped_dot
kernel:
  toolchain: triton
  source: kernel.py
  entry: kernel
  grid: [1]
  params: {"num_warps":4,"num_stages":3,"num_ctas":2}
inputs: [exact, normal]
args:
  - {name: x0, dtype: i8, shape: [16, 32], file: x0.npy}
  - {name: x1, dtype: i8, shape: [32, 32], file: x1.npy}
  - {name: x2, dtype: i32, shape: [16, 32], file: x2.npy}
  - {name: out, dtype: i32, shape: [16, 16], role: out}
  - {name: right_out, dtype: i32, shape: [16, 16], role: hidden, file: right_out.npy}
reference:
  out: right_out
