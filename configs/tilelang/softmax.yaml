# Row softmax under @tilelang.jit, which allocates the output.
version: 1
name: tilelang_softmax
kernel:
  toolchain: tilelang
  source: ../../kernels/tilelang/softmax.py
  entry: softmax
  params: {columns: columns, tile_rows: 4, threads: threads, dtype: dtype}
axes:
  threads: [128, 256]
  size:
    - {rows: 16, columns: 512, dtype: f16}
    - {rows: 37, columns: 301, dtype: f32}
args:
  - {name: x, dtype: dtype, shape: [rows, columns]}
  - {name: y, dtype: dtype, shape: [rows, columns], role: out, returned: 0}
reference:
  y: softmax(x, axis=-1)
