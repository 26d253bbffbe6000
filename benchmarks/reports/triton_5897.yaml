version: 1
kernel: {toolchain: host, source: triton_5897.cpp, entry: places, params: {BUG: bug}}
axes:
  bug: [0, 1]
  tokens: 16
  top: [4, 8]
args:
  - {name: indices, dtype: i32, shape: [tokens, top], min: -1, max: 15}
  - {name: place, dtype: i32, shape: [tokens, top], role: out}
  - {name: tokens, dtype: i32}
  - {name: top, dtype: i32}
reference:
  place: cumsum(where(indices >= 0, 1, 0), axis=1) - 1
