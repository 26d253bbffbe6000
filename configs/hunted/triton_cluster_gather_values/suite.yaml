# In a cluster of two blocks, a gather from a vector gives wrong values.
version: 1
name: triton_cluster_gather_values
kernel:
  toolchain: triton
  source: kernel.py
  entry: kernel
  grid: [1]
  params: {"num_warps":4,"num_stages":3,"num_ctas":2}
inputs: [exact, normal]
args:
  - {name: x0, dtype: i32, shape: [8, 1], file: x0.npy}
  - {name: gather_reduce_cluster_out, dtype: i32, shape: [8], role: out}
  - {name: x3, dtype: i64, shape: [8], file: x3.npy}
  - {name: x4, dtype: i32, shape: [8], file: x4.npy}
  - {name: gather_reduce_cluster_out_2, dtype: i64, shape: [8], role: out}
  - {name: right_gather_reduce_cluster_out, dtype: i32, shape: [8], role: hidden, file: right_gather_reduce_cluster_out.npy}
  - {name: right_gather_reduce_cluster_out_2, dtype: i64, shape: [8], role: hidden, file: right_gather_reduce_cluster_out_2.npy}
reference:
  gather_reduce_cluster_out: right_gather_reduce_cluster_out
  gather_reduce_cluster_out_2: right_gather_reduce_cluster_out_2
