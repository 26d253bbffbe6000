# Row softmax, over the number of neighbouring elements that a thread holds.
version: 1
name: gluon_softmax
kernel:
  toolchain: gluon
  source: ../../kernels/gluon/softmax.py
  entry: softmax
  params: {WIDTH: width, RUN: run, num_warps: warps}
  grid: [rows]
axes:
  warps: [1, 4]
  run: [1, 4]
  dtype: [f32, bf16]
  size:
    - {rows: 16, columns: 768, width: 1024}
    - {rows: 37, columns: 301, width: 512}
where: ["columns <= width"]
args:
  - {name: x, dtype: dtype, shape: [rows, columns]}
  - {name: y, dtype: dtype, shape: [rows, columns], role: out}
  - {name: columns, dtype: i32}
reference:
  y: softmax(x, axis=-1)
