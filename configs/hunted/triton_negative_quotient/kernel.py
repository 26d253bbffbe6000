import triton
import triton.language as tl


@triton.jit
def kernel(out):
    v0 = tl.broadcast_to(tl.arange(0, 16)[None, :], (16, 16))
    v2 = v0 + (-16)
    v4 = v2 // 6
    tl.store(out + tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :], v4)
