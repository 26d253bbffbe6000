# An unrolled loop whose stop is below its start runs once: its trip count comes from an unsigned division.
version: 1
name: triton_empty_unrolled_loop
kernel:
  toolchain: triton
  source: kernel.py
  entry: kernel
  grid: [1]
  params: {"num_warps":4,"num_stages":3}
inputs: [exact, normal]
args:
  - {name: s3, dtype: i32, value: -2}
  - {name: x6, dtype: f16, shape: [16, 8], file: x6.npy}
  - {name: x7, dtype: f16, shape: [16, 16], file: x7.npy}
  - {name: out, dtype: f32, shape: [16, 16], role: out}
  - {name: right_out, dtype: f32, shape: [16, 16], role: hidden, file: right_out.npy}
reference:
  out: right_out + 0
