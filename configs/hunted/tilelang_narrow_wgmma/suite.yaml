# A product of 16 columns that two groups of warps share has no descriptor for its right factor.
version: 1
name: tilelang_narrow_wgmma
kernel: {toolchain: tilelang, source: kernel.py, entry: kernel()}
args:
  - {name: a, dtype: f16, shape: [64, 32]}
  - {name: b, dtype: f16, shape: [32, 16]}
  - {name: out, dtype: f32, shape: [64, 16], role: out}
reference:
  out: a @ b
