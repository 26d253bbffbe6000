# In a tile of one row, the result of argmin loses its axis, and cannot be given another.
version: 1
name: helion_argmin_column
kernel:
  toolchain: helion
  source: kernel.py
  entry: kernel
  params: {"block_sizes":[16],"num_warps":4,"num_stages":1,"indexing":"pointer","pid_type":"flat"}
  options: {"static_shapes":true}
inputs: [exact, normal]
args:
  - {name: x0, dtype: i64, shape: [1, 1], file: x0.npy}
  - {name: x3, dtype: i32, shape: [1, 1], file: x3.npy}
  - {name: out, dtype: i32, shape: [1, 1], role: out}
  - {name: right_out, dtype: i32, shape: [1, 1], role: hidden, file: right_out.npy}
reference:
  out: right_out
