# Two buffers share memory, and the only barriers between their uses are in a loop that runs no times.
version: 1
name: tilelang_empty_loop_barrier
kernel:
  toolchain: tilelang
  source: kernel.py
  entry: kernel
inputs: [exact, normal]
unsupported_if: ["no available layout found","XOR-butterfly","No valid warp partition","Inconsistent layouts","SMEM layout is not a bijection","LegalizeNegativeIndex: negative index","Cannot lower a required shared-memory sync","warp_(row|col)_tiles must be","must equal num_warps"]
args:
  - {name: x0, dtype: i32, shape: [24, 24], file: x0.npy}
  - {name: x1, dtype: f32, shape: [24, 24], file: x1.npy}
  - {name: s5, dtype: i32, value: 0}
  - {name: s6, dtype: i32, value: -1}
  - {name: x8, dtype: f32, shape: [24], file: x8.npy}
  - {name: x15, dtype: bool, shape: [24, 24], file: x15.npy}
  - {name: out, dtype: u8, shape: [24, 24], role: out}
  - {name: out_2, dtype: u8, shape: [24, 24], role: out}
  - {name: right_out, dtype: u8, shape: [24, 24], role: hidden, file: right_out.npy}
  - {name: right_out_2, dtype: u8, shape: [24, 24], role: hidden, file: right_out_2.npy}
reference:
  out: right_out
  out_2: right_out_2
