# In a tile of one row, one side of a branch gets a scalar and the other a tile.
version: 1
name: helion_branch_of_one_row
kernel:
  toolchain: helion
  source: kernel.py
  entry: kernel
  params: {"block_sizes":[32],"num_warps":4,"num_stages":1,"indexing":"block_ptr","pid_type":"persistent_blocked"}
  options: {"static_shapes":false}
args:
  - {name: x0, dtype: u8, shape: [1, 1], file: x0.npy}
  - {name: s5, dtype: i32, value: 0}
  - {name: s12, dtype: i32, value: -13}
  - {name: x20, dtype: u8, shape: [1], file: x20.npy}
  - {name: out, dtype: u8, shape: [1], role: out}
  - {name: right_out, dtype: u8, shape: [1], role: hidden, file: right_out.npy}
reference:
  out: right_out
