version: 1
name: matvec
kernel:
  toolchain: cuda
  source: kernel.cu
  entry: matvec
  params: {MATVEC_TYPE: dtype, MATVEC_THREADS: threads}  # macros, so under names that no header uses
  grid: [m]
  block: [threads]
axes:  # every combination is a variant
  dtype: [f32, bf16]
  threads: [48, 128]
  size: [{m: 16, n: 64}, {m: 37, n: 301}]  # values that move together; include some that do not divide the tile
explore: true  # also try edge sizes, other layouts, NaN and infinities; `where` says what is out of contract
args:  # in the kernel's own order
  - {name: a, dtype: dtype, shape: [m, n]}
  - {name: x, dtype: dtype, shape: [n]}
  - {name: y, dtype: f32, shape: [m], role: out}
  - {name: m, dtype: i32}  # no shape: a scalar, with the value of the axis m
  - {name: n, dtype: i32}
reference:  # as in NumPy; the tolerance is derived from it
  y: matmul(a, x)
