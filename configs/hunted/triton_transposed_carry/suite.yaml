# A loop that transposes the tile which it carries never compiles.
version: 1
name: triton_transposed_carry
kernel:
  toolchain: triton
  source: kernel.py
  entry: kernel
  grid: [1]
  params: {"num_warps":4,"num_stages":3}
args:
  - {name: x0, dtype: f32, shape: [2, 2], file: x0.npy}
  - {name: s2, dtype: i32, value: 0}
  - {name: out, dtype: f32, shape: [2, 2], role: out}
  - {name: right_out, dtype: f32, shape: [2, 2], role: hidden, file: right_out.npy}
reference:
  out: right_out + 0
