# A vectorised loop with a cast on either side of a remainder is left unlowered.
version: 1
name: tilelang_vectorized_casts
kernel: {toolchain: tilelang, source: kernel.py, entry: kernel()}
args:
  - {name: x, dtype: f16, shape: [8, 16], min: 7, max: 7}
  - {name: out, dtype: f16, shape: [8, 16], role: out}
reference:
  out: x
