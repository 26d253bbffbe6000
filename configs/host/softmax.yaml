# Row softmax with an online denominator.
version: 1
name: host_softmax
kernel:
  toolchain: host
  source: ../../kernels/host/softmax.cpp
  entry: softmax
  params: {DTYPE: dtype, THREADS: threads, TILE: tile_columns}
axes:
  dtype: [f32, f16, bf16]
  tile: [{threads: 1, tile_columns: 16}, {threads: 2, tile_columns: 48}, {threads: 3, tile_columns: 256}]
  size:
    - {rows: 1, columns: 3}
    - {rows: 16, columns: 768}
    - {rows: 37, columns: 301}
    - {rows: 5, columns: 4099}
args:
  - {name: x, dtype: dtype, shape: [rows, columns]}
  - {name: y, dtype: dtype, shape: [rows, columns], role: out}
  - {name: rows, dtype: i32}
  - {name: columns, dtype: i32}
reference:
  y: softmax(x, axis=-1)
