version: 1
kernel: {toolchain: host, source: flashinfer_4450.cpp, entry: decode, params: {BUG: bug, T: dtype}}
axes:
  bug: [0, 1]
  dtype: [f16, bf16]
  heads: 8
  length: [64, 256]
  dim: 128
args:
  - {name: q, dtype: dtype, shape: [heads, dim]}
  - {name: k, dtype: dtype, shape: [length, dim]}
  - {name: v, dtype: dtype, shape: [length, dim]}
  - {name: o, dtype: dtype, shape: [heads, dim], role: out}
  - {name: heads, dtype: i32}
  - {name: length, dtype: i32}
  - {name: dim, dtype: i32}
reference:
  o: softmax(q @ k.T / sqrt(dim)) @ v
