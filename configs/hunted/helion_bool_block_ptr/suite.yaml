# Booleans are stored through a block pointer with no cast.
version: 1
name: helion_bool_block_ptr
kernel:
  toolchain: helion
  source: kernel.py
  entry: kernel
  params: {"block_sizes":[16],"num_warps":4,"num_stages":1,"indexing":"block_ptr","pid_type":"flat"}
  options: {"static_shapes":true}
args:
  - {name: x0, dtype: bool, shape: [8], file: x0.npy}
  - {name: out, dtype: bool, shape: [8], role: out}
  - {name: right_out, dtype: bool, shape: [8], role: hidden, file: right_out.npy}
reference:
  out: right_out
