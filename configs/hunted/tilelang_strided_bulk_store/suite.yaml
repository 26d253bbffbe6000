# Some columns of a shared buffer are stored by one bulk copy, as if there were no gaps between their rows.
version: 1
name: tilelang_strided_bulk_store
kernel: {toolchain: tilelang, source: kernel.py, entry: kernel()}
args:
  - {name: x, dtype: i32, shape: [4, 32], min: -100, max: 100}
  - {name: out, dtype: i32, shape: [4, 16], role: out}
reference:
  out: x[:, 0:16]
