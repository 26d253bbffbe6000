version: 1
name: matvec
kernel:
  toolchain: torch
  call: kernel.py:matvec
  params: {tile: tile}  # keywords, from the axes
  target: cpu  # or cuda
axes:  # every combination is a variant
  dtype: [f32, bf16]
  tile: [8, 32]
  size: [{m: 16, n: 64}, {m: 37, n: 301}]  # values that move together
explore: true  # also try edge sizes, other layouts, NaN and infinities; `where` says what is out of contract
args:  # in the function's own order
  - {name: a, dtype: dtype, shape: [m, n]}
  - {name: x, dtype: dtype, shape: [n]}
  - {name: y, dtype: f32, shape: [m], role: out, returned: 0}  # its place in the result
reference:  # as in NumPy; the tolerance is derived from it
  y: matmul(a, x)
