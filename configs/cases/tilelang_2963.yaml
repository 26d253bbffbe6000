# TileLang issue 2963. Two threads that share a byte of a 4-bit tensor overwrite each other. Fewer threads are the control.
version: 1
name: tilelang_2963
kernel:
  toolchain: tilelang
  source: ../../kernels/cases/tilelang_elementwise.py
  entry: copy_packed
  params: {dtype: dtype, threads: threads}
axes:
  dtype: [int4, uint4, float4_e2m1fn]
  threads: [64, 512]
args:
  - {name: x, dtype: dtype, shape: [512]}
  - {name: y, dtype: dtype, shape: [512], role: out}
reference:
  y: x
