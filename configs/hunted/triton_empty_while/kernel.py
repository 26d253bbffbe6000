import triton
import triton.language as tl


@triton.jit
def kernel(x0, x5, out):
    v0 = tl.load(x0 + tl.arange(0, 1)[:, None] * 1 + tl.arange(0, 1)[None, :])
    v1 = v0
    v4 = tl.full((), 2, tl.int32)
    while v4 < 0:
        v5 = tl.load(x5 + tl.arange(0, 1)[:, None] * 1 + tl.arange(0, 1)[None, :])
        v1 = v5
        v4 += 1
    tl.store(out + tl.arange(0, 1)[:, None] * 1 + tl.arange(0, 1)[None, :], v1)
