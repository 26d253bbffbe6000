# TileLang issue 3205. T.clamp turns a NaN into the lower limit. A clamp made of comparisons is the control.
version: 1
name: tilelang_3205
kernel:
  toolchain: tilelang
  source: ../../kernels/cases/tilelang_elementwise.py
  entry: clamp
  params: {by_comparing: by_comparing}
axes:
  by_comparing: [false, true]
args:
  - {name: x, dtype: f32, shape: [128], specials: [nan]}
  - {name: y, dtype: f32, shape: [128], role: out}
reference:
  y: where(x < -1, -1, where(x > 1, 1, x))
