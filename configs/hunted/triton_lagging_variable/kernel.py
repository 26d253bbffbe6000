import triton
import triton.language as tl


@triton.jit
def kernel(x, trips, out):
    current = tl.load(x + tl.arange(0, 4))
    previous = current
    for _ in range(trips):
        previous = current
        current = current + 1
    tl.store(out + tl.arange(0, 4), previous)
