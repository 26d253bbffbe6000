# Helion issue 452. Slicing the packed rows up to `end // 2` fails to trace; slicing them by length is the control.
version: 1
name: helion_452
kernel:
  toolchain: helion
  source: ../../kernels/helion/int4_gemm.py
  entry: "{form}"
  params: {block_sizes: [block_n, block_k, block_m]}
axes:
  form: [sliced_to_end, sliced_by_length]
  size: [{m: 64, n: 64, k: 128}]
  block: [{block_m: 32, block_n: 32, block_k: 32}]
where: ["k % block_k == 0"]  # Helion does not mask the slice
args:
  - {name: a, dtype: bf16, shape: [m, k]}
  - {name: packed, dtype: i8, shape: [k // 2, n]}
  - {name: c, dtype: f32, shape: [m, n], role: out, returned: 0}
reference:
  c: matmul(a, unpack_int4(packed, axis=0))
