# For a counter that is 0 or 1, floor division by -2 is folded to 0.
version: 1
name: tilelang_negative_divisor
kernel:
  toolchain: tilelang
  source: kernel.py
  entry: kernel
inputs: [exact, normal]
unsupported_if: ["no available layout found","XOR-butterfly","No valid warp partition","Inconsistent layouts","SMEM layout is not a bijection","LegalizeNegativeIndex: negative index","Cannot lower a required shared-memory sync","warp_(row|col)_tiles must be","must equal num_warps"]
args:
  - {name: out, dtype: i32, shape: [2, 2], role: out}
  - {name: right_out, dtype: i32, shape: [2, 2], role: hidden, file: right_out.npy}
reference:
  out: right_out
