# A while loop that never runs trips an assertion in the coalescing pass.
version: 1
name: triton_empty_while
kernel:
  toolchain: triton
  source: kernel.py
  entry: kernel
  grid: [1]
  params: {"num_warps":4,"num_stages":3}
args:
  - {name: x0, dtype: u32, shape: [1, 1], file: x0.npy}
  - {name: x5, dtype: u32, shape: [1, 1], file: x5.npy}
  - {name: out, dtype: u32, shape: [1, 1], role: out}
  - {name: right_out, dtype: u32, shape: [1, 1], role: hidden, file: right_out.npy}
reference:
  out: right_out
