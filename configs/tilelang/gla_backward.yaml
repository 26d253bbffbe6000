# The backward pass of gated linear attention: six launches, four checked gradients.
version: 1
name: tilelang_gla_backward
kernel:
  toolchain: tilelang
  source: ../../kernels/tilelang/gla_backward.py
  entry: gla_backward
  params: {batch: batch, steps: steps, heads: heads, dim_k: dim_k, dim_v: dim_v, scale: scale, dtype: dtype, threads: threads}
axes:
  threads: [128]
  dtype: [f16, bf16]
  steps: [192]
  size: [{batch: 2, heads: 2, dim_k: 64, dim_v: 64, scale: 0.125}]
where: ["steps % 64 == 0", "dim_k % 64 == 0", "dim_v % 64 == 0"]  # whole chunks, and whole tiles for the warps
args:                          # within these limits no gradient overflows f16
  - {name: q, dtype: dtype, shape: [batch, steps, heads, dim_k], min: -2, max: 2}
  - {name: k, dtype: dtype, shape: [batch, steps, heads, dim_k], min: -2, max: 2}
  - {name: v, dtype: dtype, shape: [batch, steps, heads, dim_v], min: -2, max: 2}
  - {name: g, dtype: f32, shape: [batch, steps, heads, dim_k], min: -1, max: 0}
  - {name: d_out, dtype: dtype, shape: [batch, steps, heads, dim_v], min: -2, max: 2}
  - {name: dq, dtype: dtype, shape: [batch, steps, heads, dim_k], role: out}
  - {name: dk, dtype: dtype, shape: [batch, steps, heads, dim_k], role: out}
  - {name: dv, dtype: dtype, shape: [batch, steps, heads, dim_v], role: out}
  - {name: dg, dtype: f32, shape: [batch, steps, heads, dim_k], role: out}
  - {name: decay, dtype: f32, shape: [batch, steps, heads, dim_k], role: scratch}
  - {name: states, dtype: f32, shape: [batch, steps // 64, heads, dim_k, dim_v], role: scratch}
  - {name: dstates, dtype: f32, shape: [batch, steps // 64, heads, dim_k, dim_v], role: scratch}
precision: {intermediate: dtype}
reference:
  dq: gla_dq(q, k, v, g, d_out, scale=scale, chunk=64, only_state=true)
  dk: gla_dk(q, k, v, g, d_out, scale=scale, chunk=64, only_state=true)
  dv: gla_dv(q, k, v, g, d_out, scale=scale, chunk=64, only_state=true)
  dg: gla_dg(q, k, v, g, d_out, scale=scale, chunk=64, only_state=true)
