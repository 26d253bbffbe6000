# The low half of a packed addition is wrong under ptxas 13.0.
version: 1
name: ptxas_vadd2_narrowed
kernel:
  toolchain: cuda
  source: kernel.cu
  entry: kernel
  grid: [1]
  block: [32]
args:
  - {name: x0, dtype: u32, shape: [32], file: x0.npy}
  - {name: out, dtype: i16, shape: [32], role: out}
  - {name: right_out, dtype: i16, shape: [32], role: hidden, file: right_out.npy}
reference:
  out: right_out
