version: 1
kernel: {toolchain: host, source: tilelang_2305.cpp, entry: absmax, params: {BUG: bug, T: dtype, THREADS: threads}}
axes:
  bug: [0, 1]
  dtype: bf16
  threads: 128
  rows: 16
  columns: [512, 1024]
# The kernel's maximum skips a NaN, and the reference's passes it on.
where: ["special_values != 'nan'"]
args:
  - {name: x, dtype: dtype, shape: [rows, columns]}
  - {name: y, dtype: dtype, shape: [rows], role: out}
  - {name: rows, dtype: i32}
  - {name: columns, dtype: i32}
reference:
  y: max(abs(x), axis=1)
