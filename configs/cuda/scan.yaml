# Row prefix sums, on floats and on integers.
version: 1
name: cuda_scan
kernel:
  toolchain: cuda
  source: ../../kernels/cuda/scan.cu
  entry: scan
  params: {DTYPE: dtype, SUM_DTYPE: sum_dtype, OUT_DTYPE: out_dtype, THREADS: threads, ITEMS: items}
  grid: [rows]
  block: [threads]
axes:
  threads: [32, 96, 256]
  types:
    - {dtype: f32, sum_dtype: f32, out_dtype: f32}
    - {dtype: bf16, sum_dtype: f32, out_dtype: bf16}
    - {dtype: i32, sum_dtype: i64, out_dtype: i64}
  items: [1, 4]
  size:
    - {rows: 1, columns: 3}
    - {rows: 16, columns: 768}
    - {rows: 37, columns: 301}
    - {rows: 5, columns: 4099}
args:
  - {name: x, dtype: dtype, shape: [rows, columns]}
  - {name: y, dtype: out_dtype, shape: [rows, columns], role: out}
  - {name: columns, dtype: i32}
reference:
  y: cumsum(x, axis=1)
