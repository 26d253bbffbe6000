import triton
import triton.language as tl


@triton.jit
def kernel(x0, x2, out):
    v0 = tl.load(x0 + tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :])
    v1 = tl.permute(v0, (1, 0))
    v2 = tl.load(x2 + tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :])
    v3 = tl.dot(v1, v1, v2)
    tl.store(out + tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :], v3)
