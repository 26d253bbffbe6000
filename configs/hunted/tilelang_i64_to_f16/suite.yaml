# A cast from i64 to f16 is written as C++ that is ambiguous.
version: 1
name: tilelang_i64_to_f16
kernel: {toolchain: tilelang, source: kernel.py, entry: kernel()}
args:
  - {name: x0, dtype: i64, shape: [64], min: -2048, max: 2048}
  - {name: out, dtype: f16, shape: [64], role: out}
reference:
  out: x0
