# Atomic scatter-add of rows into a table.
version: 1
name: cuda_scatter_add
kernel:
  toolchain: cuda
  source: ../../kernels/cuda/scatter_add.cu
  entry: scatter_add
  params: {DTYPE: dtype, SUM_DTYPE: sum_dtype, THREADS: threads, TILE_ROWS: tile_rows}
  grid: ["cdiv(rows, tile_rows)"]
  block: [threads]
axes:
  types:
    - {dtype: f32, sum_dtype: f32}
    - {dtype: f16, sum_dtype: f32}
    - {dtype: i8, sum_dtype: i32}
  tile: [{threads: 48, tile_rows: 4}, {threads: 128, tile_rows: 16}, {threads: 256, tile_rows: 64}]
  size:
    - {rows: 256, columns: 32, slots: 64}
    - {rows: 301, columns: 19, slots: 23}
    - {rows: 2051, columns: 3, slots: 2}
args:
  - {name: values, dtype: dtype, shape: [rows, columns]}
  - {name: index, dtype: i32, shape: [rows], min: 0, max: slots - 1}
  - {name: table, dtype: sum_dtype, shape: [slots, columns], role: inout}
  - {name: rows, dtype: i32}
  - {name: columns, dtype: i32}
reference:
  table: scatter_add(table, index, values, axis=0)
