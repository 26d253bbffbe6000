# A transpose through shared memory, over its swizzle.
version: 1
name: gluon_transpose
kernel:
  toolchain: gluon
  source: ../../kernels/gluon/transpose.py
  entry: transpose
  params: {TILE: tile, PHASES: phases, num_warps: 4}
  grid: ["cdiv(m, tile)", "cdiv(n, tile)"]
axes:
  tile: [32, 64]
  phases: [1, 8]
  dtype: [f32, f16]
  size: [{m: 128, n: 64}, {m: 75, n: 301}]
args:
  - {name: x, dtype: dtype, shape: [m, n]}
  - {name: y, dtype: dtype, shape: [n, m], role: out}
  - {name: m, dtype: i32}
  - {name: n, dtype: i32}
reference:
  y: transpose(x)
