# Row softmax in three passes.
version: 1
name: cuda_softmax
kernel:
  toolchain: cuda
  source: ../../kernels/cuda/softmax.cu
  entry: softmax
  params: {DTYPE: dtype, THREADS: threads, TILE_ROWS: tile_rows}
  grid: ["cdiv(rows, tile_rows)"]
  block: [threads]
axes:
  threads: [48, 128, 256]
  dtype: [f32, f16, bf16]
  tile_rows: [1, 4]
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
