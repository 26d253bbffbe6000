# An atomic addition of u64 is written with a type for which CUDA has no atomicAdd.
version: 1
name: tilelang_u64_atomic
kernel: {toolchain: tilelang, source: kernel.py, entry: kernel()}
args:
  - {name: x, dtype: u64, shape: [128], min: 0, max: 100}
  - {name: out, dtype: u64, shape: [128], role: inout, min: 0, max: 100}
reference:
  out: out + x
