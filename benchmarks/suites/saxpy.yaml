# Each value of alpha is a problem of its own, so variants share the binary but not the reference.
version: 1
name: saxpy
kernel:
  toolchain: host
  source: saxpy.cpp
  entry: saxpy
axes:
  hundreds: 0
  units: 1
  n: 256
args:
  - {name: x, dtype: f32, shape: [n]}
  - {name: y, dtype: f32, shape: [n]}
  - {name: z, dtype: f32, shape: [n], role: out}
  - {name: alpha, dtype: f32, value: 100 * hundreds + units}
  - {name: n, dtype: i32}
reference:
  z: alpha * x + y
