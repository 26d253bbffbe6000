import triton
import triton.language as tl


@triton.jit
def kernel(x0, out):
    v0 = tl.load(x0 + tl.arange(0, 1)[:, None] * 1 + tl.arange(0, 1)[None, :])
    v1 = v0.to(tl.float16)
    v2 = v1.to(tl.float32)
    v3 = v2.to(tl.int32)
    tl.store(out + tl.arange(0, 1)[:, None] * 1 + tl.arange(0, 1)[None, :], v3)
