version: 1
kernel: {toolchain: host, source: tilelang_2284.cpp, entry: scan_down, params: {BUG: bug}}
axes:
  bug: [0, 1]
  size: [{height: 64, width: 64}, {height: 128, width: 128}]
args:
  - {name: x, dtype: f32, shape: [height, width]}
  - {name: y, dtype: f32, shape: [height, width], role: out}
  - {name: height, dtype: i32}
  - {name: width, dtype: i32}
reference:
  y: cumsum(x, axis=0)
