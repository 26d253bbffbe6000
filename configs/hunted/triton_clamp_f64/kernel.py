import triton
import triton.language as tl


@triton.jit
def kernel(x0, out):
    v0 = tl.load(x0 + tl.arange(0, 1)[:, None] * 1 + tl.arange(0, 1)[None, :])
    v3 = tl.clamp(v0, tl.full((), (-2.0), tl.float64), tl.full((), 2.0, tl.float64))
    tl.store(out + tl.arange(0, 1)[:, None] * 1 + tl.arange(0, 1)[None, :], v3)
