import triton
import triton.language as tl


@triton.jit
def kernel(x0, x1, x2, x7, x11, out, out_2):
    v0 = tl.load(x0 + tl.arange(0, 64)[:, None] * 32 + tl.arange(0, 32)[None, :])
    v1 = tl.load(x1 + tl.arange(0, 32)[:, None] * 64 + tl.arange(0, 64)[None, :])
    v2 = tl.load(x2 + tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :])
    v3 = tl.dot(v0, v1, v2)
    v4 = v3.to(tl.int32)
    v5 = v4.to(tl.float32)
    v6 = v5.to(tl.float16)
    v7 = tl.load(x7 + tl.arange(0, 64)[:, None] * 16 + tl.arange(0, 16)[None, :])
    v9 = tl.dot(v6, v7, tl.full((64, 16), 0.0, tl.float32))
    v10 = tl.broadcast_to(tl.expand_dims(v9, 0), (1, 64, 16))
    v11 = tl.load(x11 + tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :])
    tl.store(out + tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :], v11)
    tl.store(
        out_2
        + tl.arange(0, 1)[:, None, None] * 1024
        + tl.arange(0, 64)[None, :, None] * 16
        + tl.arange(0, 16)[None, None, :],
        v10,
    )
