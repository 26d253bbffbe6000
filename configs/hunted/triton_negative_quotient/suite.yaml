# Neighbours are taken to share a quotient, which truncating division breaks below zero.
version: 1
name: triton_negative_quotient
kernel:
  toolchain: triton
  source: kernel.py
  entry: kernel
  grid: [1]
  params: {"num_warps":4,"num_stages":3}
inputs: [exact, normal]
args:
  - {name: out, dtype: i32, shape: [16, 16], role: out}
  - {name: right_out, dtype: i32, shape: [16, 16], role: hidden, file: right_out.npy}
reference:
  out: right_out
