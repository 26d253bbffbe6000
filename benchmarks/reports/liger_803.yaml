version: 1
kernel: {toolchain: host, source: liger_803.cpp, entry: rms_norm, params: {BUG: bug, T: dtype}}
axes:
  bug: [0, 1]
  dtype: bf16
  size: [{rows: 16, columns: 256}, {rows: 128, columns: 512}]
args:
  - {name: x, dtype: dtype, shape: [rows, columns]}
  - {name: w, dtype: dtype, shape: [columns]}
  - {name: y, dtype: dtype, shape: [rows, columns], role: out}
  - {name: rows, dtype: i32}
  - {name: columns, dtype: i32}
  - {name: x_row, dtype: i32, value: "stride(x, 0)"}
  - {name: y_row, dtype: i32, value: "stride(y, 0)"}
  - {name: eps, dtype: f32, value: 1e-6}
reference:
  y: rms_norm(x, w, eps)
