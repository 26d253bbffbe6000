# TileLang issue 2651. On 0.1.11 and 0.1.12 an atomic runs once for each use of its result. A variable is the control.
version: 1
name: tilelang_2651
kernel:
  toolchain: tilelang
  source: ../../kernels/cases/tilelang_atomics.py
  entry: compact
  params: {count: count, in_variable: in_variable}
axes:
  count: [1024]
  in_variable: [false, true]
args:
  - {name: flags, dtype: i32, shape: [count], min: 0, max: 1}
  - {name: indices, dtype: i32, shape: [count], role: inout, fill: -1, compare: unordered}
  - {name: found, dtype: i32, shape: [1], role: inout, fill: 0}
reference:
  indices: where(flags > 0, arange(count), -1)
  found: sum(flags)
