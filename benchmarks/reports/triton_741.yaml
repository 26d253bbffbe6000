version: 1
kernel: {toolchain: host, source: triton_741.cpp, entry: scatter, params: {BUG: bug}}
axes:
  bug: [0, 1]
  batch: 2
  depth: 16
  columns: [64, 256]
args:
  - {name: indices, dtype: i64, shape: [batch, columns], min: 0, max: depth - 1}
  - {name: values, dtype: f32, shape: [batch, columns]}
  - {name: y, dtype: f32, shape: [batch, depth, columns], role: inout}
  - {name: batch, dtype: i32}
  - {name: depth, dtype: i32}
  - {name: columns, dtype: i32}
reference:
  y: where(indices[:, None] == arange(depth)[:, None], values[:, None], y)
