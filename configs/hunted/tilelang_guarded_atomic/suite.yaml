# The bounds check of an operand's load is put around the whole atomic, which is then skipped and not given the fill value.
version: 1
name: tilelang_guarded_atomic
kernel:
  toolchain: tilelang
  source: kernel.py
  entry: kernel
inputs: [exact, normal]
unsupported_if: ["no available layout found","XOR-butterfly","No valid warp partition","Inconsistent layouts","SMEM layout is not a bijection","LegalizeNegativeIndex: negative index","Cannot lower a required shared-memory sync","warp_(row|col)_tiles must be","must equal num_warps"]
args:
  - {name: x2, dtype: f16, shape: [5, 2], file: x2.npy}
  - {name: out, dtype: f16, shape: [48, 6], role: inout, file: out.npy}
  - {name: right_out, dtype: f16, shape: [48, 6], role: hidden, file: right_out.npy}
reference:
  out: right_out + 0
