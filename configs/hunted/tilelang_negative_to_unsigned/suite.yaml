# A cast to u32 cannot be folded once its operand is known to be negative. At run time it wraps.
version: 1
name: tilelang_negative_to_unsigned
kernel: {toolchain: tilelang, source: kernel.py, entry: kernel()}
args:
  - {name: x, dtype: u32, shape: [128], min: 2, max: 100}
  - {name: out, dtype: u32, shape: [128], role: out}
reference:
  out: x - 2
