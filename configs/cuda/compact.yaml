# Stream compaction with atomics. The order of the output is free.
version: 1
name: cuda_compact
kernel:
  toolchain: cuda
  source: ../../kernels/cuda/compact.cu
  entry: compact
  params: {DTYPE: dtype, THREADS: threads, ITEMS: items}
  grid: ["cdiv(n, threads * items)"]
  block: [threads]
axes:
  dtype: [f32, f16, i32]
  tile: [{threads: 96, items: 1}, {threads: 256, items: 4}]
  n: [7, 3072, 10007]
args:
  - {name: x, dtype: dtype, shape: [n]}
  - {name: kept, dtype: dtype, shape: [n], role: inout, fill: 0, compare: unordered}
  - {name: count, dtype: i32, shape: [1], role: inout, fill: 0}
  - {name: n, dtype: i32}
reference:
  kept: where(x > 0, x, 0)
  count: sum(where(x > 0, 1, 0))
