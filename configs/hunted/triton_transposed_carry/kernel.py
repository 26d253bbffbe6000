import triton
import triton.language as tl


@triton.jit
def kernel(x0, s2, out):
    v0 = tl.load(x0 + tl.arange(0, 2)[:, None] * 2 + tl.arange(0, 2)[None, :])
    v1 = v0
    for _ in tl.range(s2, 1, 1):
        v6 = v1 > tl.full((), 190.0, tl.float32)
        v7 = tl.permute(v6, (1, 0))
        v8 = v7.to(tl.float32)
        v1 = v8
    tl.store(out + tl.arange(0, 2)[:, None] * 2 + tl.arange(0, 2)[None, :], v1)
