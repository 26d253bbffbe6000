# TileLang issue 3266. A reduction down three columns mixes them; four is the control. Later releases refuse it.
version: 1
name: tilelang_3266
kernel:
  toolchain: tilelang
  source: ../../kernels/cases/tilelang_reductions.py
  entry: sum_columns
  params: {columns: columns}
axes:
  columns: [3, 4]
args:
  - {name: x, dtype: f32, shape: [32, columns]}
  - {name: totals, dtype: f32, shape: [columns], role: out}
reference:
  totals: sum(x, axis=0)
