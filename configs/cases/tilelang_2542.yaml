# TileLang issue 2542. Reported on 0.1.11: 48 threads add only their first 32 values. Later releases refuse the kernel.
version: 1
name: tilelang_2542
kernel:
  toolchain: tilelang
  source: ../../kernels/cases/tilelang_reductions.py
  entry: sum_vector
  params: {count: count}
axes:
  count: [48, 64]
args:
  - {name: x, dtype: f32, shape: [count]}
  - {name: total, dtype: f32, shape: [1], role: out}
reference:
  total: sum(x)
