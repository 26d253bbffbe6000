# A fragment that is only filled, and then added to a tensor, is given no layout.
version: 1
name: tilelang_filled_atomic
kernel: {toolchain: tilelang, source: kernel.py, entry: kernel()}
args:
  - {name: out, dtype: i32, shape: [128], role: inout, min: -100, max: 100}
reference:
  out: out + 3
