# Runs through the example adapter. With `--set lost=1` the kernel skips its last element.
version: 1
name: example_axpy
kernel:
  toolchain: ../../../python/example_adapter.py
  source: axpy.c
  entry: axpy
  params: {LOST: lost}
axes:
  lost: [0]
  count: [5, 300]
args:
  - {name: x, dtype: f32, shape: [count]}
  - {name: y, dtype: f32, shape: [count], role: inout}
  - {name: scale, dtype: f32, value: 1.5}
  - {name: count, dtype: i32}
reference:
  y: y + scale * x
