"""Kernels for the suites beside this file, some faulty on purpose."""

import torch
import triton
import triton.language as tl

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def normal(*shape):
    return torch.randn(*shape, device=DEVICE)


@triton.jit
def scale_kernel(x, y, factor, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, tl.load(x + at, mask=at < n) * factor, mask=at < n)


def scale(x, factor=2.0, blocks=None):
    y = torch.empty_like(x)
    scale_kernel[(blocks or triton.cdiv(x.numel(), 32),)](x, y, factor, x.numel(), BLOCK=32)
    return y


@triton.jit
def add_kernel(x, y, z, n, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    tl.store(z + at, tl.load(x + at, mask=at < n) + tl.load(y + at, mask=at < n), mask=at < n)


def add(x, y):
    z = torch.empty_like(x)
    add_kernel[(1,)](x, y, z, x.numel(), BLOCK=128)
    return z


@triton.jit
def unmasked_kernel(x, n, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    tl.store(x + at, tl.load(x + at, mask=at < n, other=0) + 1)


@triton.jit
def argmax_kernel(x, index, BLOCK: tl.constexpr):
    tl.store(index, tl.argmax(tl.load(x + tl.arange(0, BLOCK)), 0))


@triton.jit
def accumulate_kernel(x, total, BLOCK: tl.constexpr):
    tl.atomic_add(total, tl.sum(tl.load(x + tl.arange(0, BLOCK))))


@triton.jit
def sums_kernel(x, weights, weighted, total, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    tl.store(weighted, tl.sum(tl.load(x + at) * tl.load(weights + at)))
    tl.store(total, tl.sum(tl.load(weights + at)))


@triton.jit
def partial_sums_kernel(x, sums, BLOCK: tl.constexpr):
    tl.store(sums + tl.program_id(0), tl.sum(tl.load(x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK))))


def sum_through_scratch(x, used=4):
    scratch = torch.empty_like(x)
    partial_sums_kernel[(x.numel() // 32,)](x, scratch, BLOCK=32)
    return scratch[:used].sum()


@torch.library.custom_op("audited::scale", mutates_args=())
def scale_first_block(x: torch.Tensor) -> torch.Tensor:
    return scale(x, blocks=1)


class Triple(torch.autograd.Function):
    @staticmethod
    def forward(_, x):
        return scale(x, 3.0)

    @staticmethod
    def backward(_, gradient):
        gradient = gradient.contiguous()
        return add(gradient, 2 * gradient)


def tuned(*blocks, prune=None):
    """Wrong for a BLOCK below the length, and refuses 256."""

    def kernel(x, y, n, BLOCK: tl.constexpr):
        tl.static_assert(BLOCK != 256)
        at = tl.arange(0, BLOCK)
        tl.store(y + at, -tl.load(x + at, mask=at < n), mask=at < n)

    configs = [triton.Config({"BLOCK": block}) for block in blocks]
    kernel = triton.autotune(configs, key=["n"], prune_configs_by=prune and {"early_config_prune": prune})(
        triton.jit(kernel)
    )

    def negate(x):
        y = torch.zeros_like(x)
        kernel[(1,)](x, y, x.numel())
        return y

    return negate


@triton.autotune([triton.Config({"BLOCK": block}) for block in (128, 256, 512)], key=["n"])
@triton.jit
def square_kernel(x, y, n, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    tl.store(y + at, tl.load(x + at, mask=at < n) * tl.load(x + at, mask=at < n), mask=at < n)


def square(x):
    y = torch.empty_like(x)
    square_kernel[(1,)](x, y, x.numel())
    return y
