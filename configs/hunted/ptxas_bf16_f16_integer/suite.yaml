# Of a cast from bf16 to f16 and then to an integer, ptxas drops the first. Triton emits that pair from 3.9.0.
version: 1
name: ptxas_bf16_f16_integer
kernel:
  toolchain: triton
  source: kernel.py
  entry: kernel
  grid: [1]
  params: {"num_warps":4,"num_stages":3}
inputs: [exact, normal]
args:
  - {name: x0, dtype: bf16, shape: [1, 1], file: x0.npy}
  - {name: out, dtype: i32, shape: [1, 1], role: out}
  - {name: right_out, dtype: i32, shape: [1, 1], role: hidden, file: right_out.npy}
reference:
  out: right_out
