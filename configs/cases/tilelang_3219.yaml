# TileLang issue 3219. A vectorised atomic_add whose lanes share an address spills into the next elements, or is misaligned.
# Groups of one are the control.
version: 1
name: tilelang_3219
kernel:
  toolchain: tilelang
  source: ../../kernels/cases/tilelang_atomics.py
  entry: add_groups
  params: {count: count, group: group}
axes:
  count: [128]
  group: [1, 2, 128]
args:
  - {name: x, dtype: f32, shape: [count]}
  - {name: sums, dtype: f32, shape: [count // group], role: inout}
reference:
  sums: sums + sum(reshape(x, [count // group, group]), axis=1)
