version: 1
kernel: {toolchain: host, source: sglang_9344.cpp, entry: pooled_decode, params: {BUG: bug, T: dtype}}
axes:
  bug: [0, 1]
  dtype: bf16
  heads: 8
  length: [64, 128]
  dim: 64
  pool: 256
args:
  - {name: q, dtype: dtype, shape: [heads, dim]}
  - {name: k, dtype: dtype, shape: [pool, dim]}
  - {name: v, dtype: dtype, shape: [pool, dim]}
  - {name: slots, dtype: i32, shape: [length], min: 0, max: pool - 1}
  - {name: o, dtype: dtype, shape: [heads, dim], role: out}
  - {name: heads, dtype: i32}
  - {name: length, dtype: i32}
  - {name: dim, dtype: i32}
  - {name: k_slot, dtype: i32, value: "stride(k, 0)"}
  - {name: v_slot, dtype: i32, value: "stride(v, 0)"}
reference:
  o: softmax(q @ k[slots].T / sqrt(dim)) @ v[slots]
