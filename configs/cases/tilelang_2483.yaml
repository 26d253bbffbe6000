# TileLang issue 2483. A cast from i32 to bf16 truncates, so 259 gives 258. A cast from f32 is the control.
version: 1
name: tilelang_2483
kernel:
  toolchain: tilelang
  source: ../../kernels/cases/tilelang_elementwise.py
  entry: to_bfloat16
  params: {source: source}
axes:
  source: [i32, f32]
args:
  - {name: x, dtype: source, shape: [128], min: -100000, max: 100000}
  - {name: y, dtype: bf16, shape: [128], role: out}
reference:
  y: cast(x, bf16)
