import torch
import triton
import triton.language as tl


def run_once(launch, quantiles):
    """In place of a timing, which Triton's interpreter lacks."""
    launch()
    return [1.0 for _ in quantiles]


@triton.autotune([triton.Config({"BLOCK": block}) for block in (64, 256)], key=["n"], do_bench=run_once)
@triton.jit
def double_kernel(x, y, n, FAULTY_BLOCK: tl.constexpr, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    factor = 3 if BLOCK == FAULTY_BLOCK else 2
    tl.store(y + at, tl.load(x + at, at < n) * factor, at < n)


def double(x, faulty_block=0):
    y = torch.empty_like(x)
    double_kernel[lambda meta: (triton.cdiv(len(x), meta["BLOCK"]),)](x, y, len(x), faulty_block)
    return y
