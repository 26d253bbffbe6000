# TileLang issue 2536. Reported on 0.1.11: a scan of rows 64-127 scans rows 0-63. Starting at row 0 is the control.
version: 1
name: tilelang_2536
kernel:
  toolchain: tilelang
  source: ../../kernels/cases/tilelang_reductions.py
  entry: scan_rows
  params: {first: first}
axes:
  first: [0, 64]
args:
  - {name: x, dtype: f32, shape: [128, 8]}
  - {name: y, dtype: f32, shape: [128, 8], role: out}
reference:
  row: reshape(arange(128), [128, 1])
  y: where(row // 64 == first // 64, cumsum(x, axis=1), x)
