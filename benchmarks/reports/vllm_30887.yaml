version: 1
kernel: {toolchain: host, source: vllm_30887.cpp, entry: windowed_decode, params: {BUG: bug, T: dtype}}
axes:
  bug: [0, 1]
  dtype: bf16
  heads: 8
  length: [128, 256]
  dim: 64
  window: 64
args:
  - {name: q, dtype: dtype, shape: [heads, dim]}
  - {name: k, dtype: dtype, shape: [length, dim]}
  - {name: v, dtype: dtype, shape: [length, dim]}
  - {name: o, dtype: dtype, shape: [heads, dim], role: out}
  - {name: heads, dtype: i32}
  - {name: length, dtype: i32}
  - {name: dim, dtype: i32}
  - {name: window, dtype: i32}
reference:
  scores: where(arange(length) >= length - window, q @ k.T / sqrt(dim), -inf)
  o: softmax(scores) @ v
