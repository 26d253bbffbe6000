# A symmetric clamp in f64 is lowered to an intrinsic that has no f64 form.
version: 1
name: triton_clamp_f64
kernel:
  toolchain: triton
  source: kernel.py
  entry: kernel
  grid: [1]
  params: {"num_warps":4,"num_stages":3}
args:
  - {name: x0, dtype: f64, shape: [1, 1], file: x0.npy}
  - {name: out, dtype: f64, shape: [1, 1], role: out}
  - {name: right_out, dtype: f64, shape: [1, 1], role: hidden, file: right_out.npy}
reference:
  out: right_out + 0
