# Row sums and maxima. 48 threads leave half a warp, and 96 are no power of two.
version: 1
name: cuda_reduce
kernel:
  toolchain: cuda
  source: ../../kernels/cuda/reduce.cu
  entry: reduce
  params: {DTYPE: dtype, THREADS: threads, TILE_ROWS: tile_rows}
  grid: ["cdiv(rows, tile_rows)"]
  block: [threads]
axes:
  threads: [32, 48, 96, 256]
  dtype: [f32, f16, bf16]
  tile_rows: [1, 4]
  size:
    - {rows: 1, columns: 3}
    - {rows: 16, columns: 768}
    - {rows: 37, columns: 301}
    - {rows: 5, columns: 4099}
args:
  - {name: x, dtype: dtype, shape: [rows, columns], strides: [columns + 5, 1], specials: [nan, inf, subnormal]}
  - {name: sums, dtype: f32, shape: [rows], role: out}
  - {name: maxima, dtype: dtype, shape: [rows], role: out}
  - {name: rows, dtype: i32}
  - {name: columns, dtype: i32}
  - {name: ldx, dtype: i32, value: "stride(x, 0)"}
reference:
  sums: sum(x, axis=1)
  maxima: max(x, axis=1)
