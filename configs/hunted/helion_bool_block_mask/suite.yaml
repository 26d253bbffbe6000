# Booleans that are loaded through a block pointer come as i8, which no mask may be.
version: 1
name: helion_bool_block_mask
kernel:
  toolchain: helion
  source: kernel.py
  entry: kernel
  params: {"block_sizes":[16],"num_warps":4,"num_stages":1,"indexing":"block_ptr","pid_type":"flat"}
  options: {"static_shapes":true}
inputs: [exact, normal]
args:
  - {name: x0, dtype: u8, shape: [8, 1], file: x0.npy}
  - {name: x1, dtype: bool, shape: [8, 1], file: x1.npy}
  - {name: out, dtype: u8, shape: [8, 1], role: inout, file: out.npy}
  - {name: right_out, dtype: u8, shape: [8, 1], role: hidden, file: right_out.npy}
reference:
  out: right_out
