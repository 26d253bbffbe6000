# An i8 product with a short inner extent is not padded to the 32 that Triton needs.
version: 1
name: helion_short_i8_dot
kernel:
  toolchain: helion
  source: kernel.py
  entry: kernel
  params: {"block_sizes":[16],"num_warps":4,"num_stages":1,"indexing":"pointer","pid_type":"flat"}
  options: {"static_shapes":true}
args:
  - {name: x0, dtype: i8, shape: [8, 8], file: x0.npy}
  - {name: x1, dtype: i8, shape: [8, 1], file: x1.npy}
  - {name: out, dtype: i32, shape: [8, 1], role: out}
  - {name: right_out, dtype: i32, shape: [8, 1], role: hidden, file: right_out.npy}
reference:
  out: right_out
