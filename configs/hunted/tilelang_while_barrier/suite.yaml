# No barrier parts what one pass of a while loop writes to shared memory from what the next reads.
version: 1
name: tilelang_while_barrier
kernel:
  toolchain: tilelang
  source: kernel.py
  entry: kernel
inputs: [exact, normal]
unsupported_if: ["no available layout found","XOR-butterfly","No valid warp partition","Inconsistent layouts","SMEM layout is not a bijection","LegalizeNegativeIndex: negative index","Cannot lower a required shared-memory sync","warp_(row|col)_tiles must be","must equal num_warps"]
args:
  - {name: x5, dtype: f32, shape: [32, 16], file: x5.npy}
  - {name: x6, dtype: f32, shape: [16, 48], file: x6.npy}
  - {name: out, dtype: f32, shape: [32, 48], role: out}
  - {name: right_out, dtype: f32, shape: [32, 48], role: hidden, file: right_out.npy}
reference:
  out: right_out + 0
