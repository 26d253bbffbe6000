# Row softmax. The kernel's @heuristics picks its width.
version: 1
name: triton_softmax
kernel:
  toolchain: triton
  source: ../../kernels/triton/softmax.py
  entry: softmax
  params: {num_warps: warps}
  grid: [rows]
axes:
  warps: [1, 4]
  dtype: [f32, f16, bf16]
  size:
    - {rows: 16, columns: 768}
    - {rows: 37, columns: 301}
args:
  - {name: x, dtype: dtype, shape: [rows, columns]}
  - {name: y, dtype: dtype, shape: [rows, columns], role: out}
  - {name: columns, dtype: i32}
reference:
  y: softmax(x, axis=-1)
