# A reshape that only a reduction reads is allowed to reorder its elements, though an argmin numbers them.
version: 1
name: triton_reshaped_argmin
kernel:
  toolchain: triton
  source: kernel.py
  entry: kernel
  grid: [1]
  params: {"num_warps":4,"num_stages":3}
inputs: [exact, normal]
args:
  - {name: x0, dtype: i32, shape: [16, 64], file: x0.npy}
  - {name: x3, dtype: i32, shape: [16, 64], file: x3.npy}
  - {name: out, dtype: i32, shape: [16, 64], role: out}
  - {name: right_out, dtype: i32, shape: [16, 64], role: hidden, file: right_out.npy}
reference:
  out: right_out
