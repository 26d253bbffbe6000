# One planted fault for each verdict, with correct variants between them. Run it with --timeout 3.
version: 1
name: planted_host
kernel:
  toolchain: host
  source: ../../kernels/planted/host.cpp
  entry: scale
  params: {FACTOR: factor}
  flags: ["-DFAULT_{fault}"]
axes:
  n: 1000
  case:
    - {fault: none, factor: 2}
    - {fault: wrong, factor: 3}
    - {fault: none, factor: 4}
    - {fault: flaky, factor: 5}
    - {fault: none, factor: 6}
    - {fault: crash, factor: 7}
    - {fault: none, factor: 8}
    - {fault: timeout, factor: 9}
    - {fault: none, factor: 10}
    - {fault: compile_assert, factor: 11}
    - {fault: none, factor: 12}
    - {fault: compile_error, factor: 13}
    - {fault: none, factor: 14}
args:
  - {name: x, dtype: f32, shape: [n]}
  - {name: y, dtype: f32, shape: [n], role: out}
  - {name: n, dtype: i32}
reference:
  y: factor * x
