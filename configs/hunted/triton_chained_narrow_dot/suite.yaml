# A product of 16 columns that follows another is wrong on Triton 3.6.0.
version: 1
name: triton_chained_narrow_dot
kernel:
  toolchain: triton
  source: kernel.py
  entry: kernel
  grid: [1]
  params: {"num_warps":4,"num_stages":3}
inputs: [exact, normal]
args:
  - {name: x0, dtype: f16, shape: [64, 32], file: x0.npy}
  - {name: x1, dtype: f16, shape: [32, 64], file: x1.npy}
  - {name: x2, dtype: f32, shape: [64, 64], file: x2.npy}
  - {name: x7, dtype: f16, shape: [64, 16], file: x7.npy}
  - {name: x11, dtype: u8, shape: [64, 64], file: x11.npy}
  - {name: out, dtype: u8, shape: [64, 64], role: out}
  - {name: out_2, dtype: f32, shape: [1, 64, 16], role: out}
  - {name: right_out, dtype: u8, shape: [64, 64], role: hidden, file: right_out.npy}
  - {name: right_out_2, dtype: f32, shape: [1, 64, 16], role: hidden, file: right_out_2.npy}
reference:
  out: right_out
  out_2: right_out_2 + 0
