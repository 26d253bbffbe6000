# A copy of booleans is vectorised to a type that CUDA lacks.
version: 1
name: tilelang_bool_vector
kernel:
  toolchain: tilelang
  source: kernel.py
  entry: kernel
unsupported_if: ["no available layout found","XOR-butterfly","No valid warp partition","Inconsistent layouts","LegalizeNegativeIndex: negative index","Cannot lower a required shared-memory sync"]
args:
  - {name: x0, dtype: bool, shape: [64, 64], file: x0.npy}
  - {name: out, dtype: bool, shape: [64, 64], role: out}
  - {name: right_out, dtype: bool, shape: [64, 64], role: hidden, file: right_out.npy}
reference:
  out: right_out
