version: 1
kernel: {toolchain: host, source: sglang_2479.cpp, entry: split_decode, params: {BUG: bug, T: dtype}}
axes:
  bug: [0, 1]
  dtype: bf16
  heads: 8
  length: [128, 256]
  dim: 64
  splits: 8
args:
  - {name: q, dtype: dtype, shape: [heads, dim]}
  - {name: k, dtype: dtype, shape: [length, dim]}
  - {name: v, dtype: dtype, shape: [length, dim]}
  - {name: o, dtype: dtype, shape: [heads, dim], role: out}
  - {name: parts, dtype: f32, shape: [heads, splits, dim + 1], role: scratch}
  - {name: heads, dtype: i32}
  - {name: length, dtype: i32}
  - {name: dim, dtype: i32}
  - {name: splits, dtype: i32}
reference:
  o: softmax(q @ k.T / sqrt(dim)) @ v
