version: 1
kernel: {toolchain: host, source: tilelang_2381.cpp, entry: product, params: {BUG: bug, T: dtype, TILE_K: tile_k}}
axes:
  bug: [0, 1]
  dtype: f16
  tile_k: [32, 64]
  m: 64
  n: 64
  k: 128
where: ["tile_k >= 16", "tile_k % 8 == 0"]
args:
  - {name: a, dtype: dtype, shape: [m, k]}
  - {name: b, dtype: dtype, shape: [k, n]}
  - {name: c, dtype: f32, shape: [m, n], role: out}
  - {name: m, dtype: i32}
  - {name: n, dtype: i32}
  - {name: k, dtype: i32}
reference:
  c: a @ b
