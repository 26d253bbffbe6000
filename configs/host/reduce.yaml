# Row sums and maxima, with the columns split between threads.
version: 1
name: host_reduce
kernel:
  toolchain: host
  source: ../../kernels/host/reduce.cpp
  entry: reduce
  params: {DTYPE: dtype, THREADS: threads, TILE_ROWS: tile_rows}
axes:
  dtype: [f32, f16, bf16]
  tile: [{threads: 1, tile_rows: 1}, {threads: 3, tile_rows: 4}, {threads: 4, tile_rows: 16}]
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
