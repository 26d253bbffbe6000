version: 1
kernel: {toolchain: host, source: fla_68.cpp, entry: block_scores, params: {BUG: bug, T: dtype}}
axes:
  bug: [0, 1]
  dtype: bf16
  steps: [64, 128]
  dim: 32
args:
  - {name: q, dtype: dtype, shape: [steps, dim]}
  - {name: k, dtype: dtype, shape: [steps, dim]}
  - {name: g, dtype: f32, shape: [steps, dim], min: -4, max: 0}
  - {name: a, dtype: f32, shape: [steps, 16], role: out}
  - {name: steps, dtype: i32}
  - {name: dim, dtype: i32}
reference:
  t: arange(steps)[:, None]
  source: t // 16 * 16 + arange(16)
  past: minimum(source, t)
  a: where(source <= t, sum(q[:, None] * k[past] * exp(g[:, None] - g[past]), axis=-1), 0)
