import triton
import triton.language as tl


@triton.jit
def kernel(x0, x1, x2, out):
    v0 = tl.load(x0 + tl.arange(0, 16)[:, None] * 32 + tl.arange(0, 32)[None, :])
    v1 = tl.load(x1 + tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :])
    v2 = tl.load(x2 + tl.arange(0, 16)[:, None] * 32 + tl.arange(0, 32)[None, :])
    v3 = tl.dot(v0, v1, v2, out_dtype=tl.int32)
    v5 = v3 % 101
    v6 = v5.to(tl.int8)
    v7 = tl.reshape(v6, (32, 16))
    v9 = tl.dot(v6, v7, tl.full((16, 16), 0, tl.int32), out_dtype=tl.int32)
    tl.store(out + tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :], v9)
