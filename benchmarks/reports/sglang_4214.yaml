version: 1
kernel: {toolchain: host, source: sglang_4214.cpp, entry: quantise, params: {BUG: bug, T: dtype, Q: e4m3}}
axes:
  bug: [0, 1]
  dtype: bf16
  tokens: [16, 64]
  hidden: 1024
  group_size: 128
# The kernel's maximum skips a NaN, and the reference's passes it on.
where: ["hidden % group_size == 0", "special_values != 'nan'"]
args:
  - {name: x, dtype: dtype, shape: [tokens, hidden]}
  - {name: q, dtype: e4m3, shape: [tokens, hidden], role: out}
  - {name: scales, dtype: f32, shape: [tokens, hidden // group_size], role: out}
  - {name: groups, dtype: i32, value: tokens * hidden // group_size}
  - {name: group_size, dtype: i32}
  - {name: eps, dtype: f32, value: 1e-10}
reference:
  grouped: reshape(x, [tokens, hidden // group_size, group_size])
  scales: maximum(max(abs(grouped), axis=-1), eps) / 448
  q: reshape(clip(grouped / scales[..., None], -448, 448), [tokens, hidden])
