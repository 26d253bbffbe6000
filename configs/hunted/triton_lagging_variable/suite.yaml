# A variable that a loop sets to another, which it equals at first, is not carried: it keeps its first value.
version: 1
name: triton_lagging_variable
kernel:
  toolchain: triton
  source: kernel.py
  entry: kernel
  grid: [1]
args:
  - {name: x, dtype: i32, shape: [4], min: -100, max: 100}
  - {name: trips, dtype: i32, value: 3}
  - {name: out, dtype: i32, shape: [4], role: out}
reference:
  out: x + trips - 1
