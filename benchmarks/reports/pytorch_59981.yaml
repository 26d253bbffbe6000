version: 1
kernel: {toolchain: host, source: pytorch_59981.cpp, entry: normalise, params: {BUG: bug, T: dtype}}
axes:
  bug: [0, 1]
  dtype: f16
  pixels: 128
  channels: [32, 64]
args:
  - {name: x, dtype: dtype, shape: [pixels, channels]}
  - {name: centre, dtype: f32, shape: [channels]}
  - {name: inverse_deviation, dtype: f32, shape: [channels], min: 0}
  - {name: w, dtype: f32, shape: [channels]}
  - {name: b, dtype: f32, shape: [channels]}
  - {name: y, dtype: dtype, shape: [pixels, channels], role: out}
  - {name: pixels, dtype: i32}
  - {name: channels, dtype: i32}
reference:
  y: w * (x - centre) * inverse_deviation + b
