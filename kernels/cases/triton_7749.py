import triton
import triton.language as tl


@triton.jit
def quotients(out: tl.tensor, base: tl.tensor) -> None:
    i = tl.arange(0, 128)
    tl.store(out + i, (base + i) // 32)
