# Warp specialisation stops at a while loop in the body of a pipelined one.
version: 1
name: tilelang_while_in_pipeline
kernel: {toolchain: tilelang, source: kernel.py, entry: kernel()}
args:
  - {name: x, dtype: f32, shape: [64, 16]}
  - {name: n, dtype: i32, value: 1}
  - {name: out, dtype: f32, shape: [16, 16], role: out}
reference:
  out: x[0:16, :] + x[16:32, :] + x[32:48, :] + x[48:64, :]
