# TileOPs issue 1853. With 256 threads, two warp groups split a B that is only 16 wide. 128 threads is the control.
version: 1
name: narrow_b
kernel:
  toolchain: tilelang
  source: ../../kernels/cases/narrow_b.py
  entry: narrow_b
  params: {threads: threads, dtype: dtype}
axes:
  threads: [128, 256]
  dtype: [f16, bf16]
args:
  - {name: a, dtype: dtype, shape: [64, 64]}
  - {name: b, dtype: dtype, shape: [64, 16]}
  - {name: c, dtype: f32, shape: [64, 16], role: out}
reference:
  c: matmul(transpose(a), b)
