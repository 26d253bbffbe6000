# In a pipelined loop the producer warps load a fragment, and the consumers read their own copy, which nothing wrote.
version: 1
name: tilelang_producer_fragment
kernel:
  toolchain: tilelang
  source: kernel.py
  entry: kernel
inputs: [exact, normal]
unsupported_if: ["no available layout found","XOR-butterfly","No valid warp partition","Inconsistent layouts","SMEM layout is not a bijection","LegalizeNegativeIndex: negative index","Cannot lower a required shared-memory sync","warp_(row|col)_tiles must be","must equal num_warps"]
args:
  - {name: x7, dtype: f32, shape: [32, 112], file: x7.npy}
  - {name: x9, dtype: f32, shape: [112, 32], file: x9.npy}
  - {name: out, dtype: f32, shape: [32, 32], role: out}
  - {name: right_out, dtype: f32, shape: [32, 32], role: hidden, file: right_out.npy}
reference:
  out: right_out + 0
