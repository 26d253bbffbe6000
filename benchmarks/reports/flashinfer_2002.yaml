version: 1
kernel: {toolchain: host, source: flashinfer_2002.cpp, entry: decode, params: {BUG: bug, T: dtype}}
axes:
  bug: [0, 1]
  dtype: bf16
  heads: 8
  length: [128, 256]
  dim: 64
args:
  - {name: q, dtype: dtype, shape: [heads, dim]}
  - {name: k, dtype: dtype, shape: [length, dim]}
  - {name: v, dtype: dtype, shape: [length, dim]}
  - {name: o, dtype: dtype, shape: [heads, dim], role: out}
  - {name: zeroed, dtype: u32, shape: [heads], role: scratch, fill: 0}
  - {name: allocated, dtype: u32, shape: [heads], role: scratch}
  - {name: heads, dtype: i32}
  - {name: length, dtype: i32}
  - {name: dim, dtype: i32}
reference:
  o: softmax(q @ k.T / sqrt(dim)) @ v
