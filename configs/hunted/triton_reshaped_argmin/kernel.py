import triton
import triton.language as tl


@triton.jit
def kernel(x0, x3, out):
    v0 = tl.load(x0 + tl.arange(0, 16)[:, None] * 64 + tl.arange(0, 64)[None, :])
    v1 = tl.reshape(v0, (1024,))
    v2 = tl.argmin(v1, 0)
    v3 = tl.load(x3 + tl.arange(0, 16)[:, None] * 64 + tl.arange(0, 64)[None, :])
    v4 = v2 - v3
    tl.store(out + tl.arange(0, 16)[:, None] * 64 + tl.arange(0, 64)[None, :], v4)
