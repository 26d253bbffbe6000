import triton
import triton.language as tl


@triton.jit
def kernel(s3, x6, x7, out):
    v1 = tl.full((16, 16), 0.0, tl.float32)
    for v4 in tl.range(0, s3, 2, loop_unroll_factor=2):
        v6 = tl.load(x6 + tl.arange(0, 16)[:, None] * 8 + (v4 + tl.arange(0, 16)[None, :]))
        v7 = tl.load(x7 + tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :])
        v8 = tl.dot(v6, v7, v1)
        v1 = v8
    tl.store(out + tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :], v1)
