# One kernel and one reference in each language, for several operations. With `bug` 0 the kernel is correct.
version: 1
name: functions
kernel: {toolchain: host, source: kernel.cpp, entry: kernel, params: {T: dtype, U: stored, BUG: bug}}
axes:
  case:
    - {op: 0, title: swiglu, dtype: bf16, stored: bf16, m: 12, n: 123, columns: 123}
    - {op: 1, title: softmax_backward, dtype: bf16, stored: bf16, m: 64, n: 8, columns: 8}
    - {op: 2, title: gelu_backward, dtype: f32, stored: f32, m: 4, n: 256, columns: 256}
    - {op: 3, title: rope, dtype: f32, stored: f32, m: 16, n: 96, columns: 96}
    - {op: 4, title: to_fp8, dtype: bf16, stored: e4m3, m: 8, n: 256, columns: 256}
    - {op: 5, title: to_int8, dtype: bf16, stored: i8, m: 8, n: 256, columns: 256}
    - {op: 6, title: softplus, dtype: f32, stored: f32, m: 8, n: 128, columns: 128}
    - {op: 7, title: long_dot, dtype: f32, stored: f32, m: 1, n: 16384, columns: 1}
    - {op: 8, title: narrow_dot, dtype: bf16, stored: bf16, m: 4, n: 1024, columns: 1}
    - {op: 9, title: argmax, dtype: f32, stored: i32, m: 512, n: 16, columns: 1}
  bug: [0, 1]
args:
  - {name: a, dtype: dtype, shape: [m, n]}
  - {name: b, dtype: dtype, shape: [m, n]}
  - {name: position, dtype: i32, shape: [m, 1], min: 0, max: 8191}
  - {name: y, dtype: stored, shape: [m, columns], role: out}
  - {name: m, dtype: i32}
  - {name: n, dtype: i32}
  - {name: op, dtype: i32}
reference: {python: with_numpy.py:reference}
