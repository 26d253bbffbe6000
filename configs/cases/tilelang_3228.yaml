# TileLang issue 3228. Bitwise negation of a boolean is always true in C++. Logical negation is the control.
version: 1
name: tilelang_3228
kernel:
  toolchain: tilelang
  source: ../../kernels/cases/tilelang_elementwise.py
  entry: negate
  params: {bitwise: bitwise}
axes:
  bitwise: [true, false]
args:
  - {name: x, dtype: bool, shape: [128]}
  - {name: y, dtype: i32, shape: [128], role: out}
reference:
  y: where(x, 0, 1)
