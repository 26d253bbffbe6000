# A Gluon kernel that drops the tail of each row, beside the same kernel without the fault.
version: 1
name: planted_gluon
kernel:
  toolchain: gluon
  source: ../../kernels/planted/gluon.py
  entry: row_sum
  params: {TILE: 128, DROPS_TAIL: drops_tail, num_warps: 4}
  grid: [m]
axes:
  case:
    - {fault: none, drops_tail: false}
    - {fault: wrong, drops_tail: true}
  m: 5
  n: 301
args:
  - {name: x, dtype: f32, shape: [m, n]}
  - {name: y, dtype: f32, shape: [m], role: out}
  - {name: n, dtype: i32}
reference:
  y: sum(x, axis=-1)
