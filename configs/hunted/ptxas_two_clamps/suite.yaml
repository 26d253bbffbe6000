# Of two clamps of i16, beside a cast to f16, one gives 0 for its lower limit. ptxas 13.5 is right at -O0.
version: 1
name: ptxas_two_clamps
kernel:
  toolchain: cuda
  source: kernel.cu
  entry: kernel
  grid: [1]
  block: [32]
inputs: [exact, normal]
args:
  - {name: x0, dtype: f64, shape: [32], file: x0.npy}
  - {name: x2, dtype: i16, shape: [32], file: x2.npy}
  - {name: x6, dtype: i16, shape: [32], file: x6.npy}
  - {name: cast_clamp_out, dtype: i16, shape: [32], role: out}
  - {name: cast_clamp_out_2, dtype: i16, shape: [32], role: out}
  - {name: cast_clamp_out_3, dtype: f16, shape: [32], role: out}
  - {name: right_cast_clamp_out, dtype: i16, shape: [32], role: hidden, file: right_cast_clamp_out.npy}
  - {name: right_cast_clamp_out_2, dtype: i16, shape: [32], role: hidden, file: right_cast_clamp_out_2.npy}
  - {name: right_cast_clamp_out_3, dtype: f16, shape: [32], role: hidden, file: right_cast_clamp_out_3.npy}
reference:
  cast_clamp_out: right_cast_clamp_out
  cast_clamp_out_2: right_cast_clamp_out_2
  cast_clamp_out_3: right_cast_clamp_out_3 + 0
