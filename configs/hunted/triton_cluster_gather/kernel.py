import triton
import triton.language as tl


@triton.jit
def kernel(x, places, out):
    rows = tl.arange(0, 16)[:, None]
    tile = tl.load(x + rows * 16 + tl.arange(0, 16)[None, :])
    tl.store(out + rows, tl.gather(tl.dot(tile, tile), tl.load(places + rows), 1))
