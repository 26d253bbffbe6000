# The scores are far larger than any arg.
version: 1
name: causal_attention
kernel: {toolchain: host, source: attention.cpp, entry: attention}
axes:
  n: 4096
args:
  - {name: q, dtype: f32, shape: [n, 16]}
  - {name: k, dtype: f32, shape: [n, 16]}
  - {name: v, dtype: f32, shape: [n, 16]}
  - {name: o, dtype: f32, shape: [n, 16], role: out}
  - {name: n, dtype: i32}
reference:
  scores: where(tril(ones([n, n])), q @ k.T / 4, -inf)
  o: softmax(scores) @ v
