# Row layer norm with a two-pass variance.
version: 1
name: cuda_layer_norm
kernel:
  toolchain: cuda
  source: ../../kernels/cuda/layer_norm.cu
  entry: layer_norm
  params: {DTYPE: dtype, THREADS: threads, TILE_ROWS: tile_rows}
  grid: ["cdiv(rows, tile_rows)"]
  block: [threads]
axes:
  threads: [32, 96, 256]
  dtype: [f32, f16, bf16]
  tile_rows: [1, 4]
  size:
    - {rows: 1, columns: 3}
    - {rows: 16, columns: 768}
    - {rows: 37, columns: 301}
    - {rows: 5, columns: 4099}
args:
  - {name: x, dtype: dtype, shape: [rows, columns]}
  - {name: weight, dtype: dtype, shape: [columns]}
  - {name: bias, dtype: dtype, shape: [columns]}
  - {name: y, dtype: dtype, shape: [rows, columns], role: out}
  - {name: rows, dtype: i32}
  - {name: columns, dtype: i32}
reference:
  y: layer_norm(x, weight, bias, eps=1e-5)
