import sys

import triton
import triton.language as tl


@triton.jit
def scale(x, y, bias, count, factor, BLOCK: tl.constexpr, OUT: tl.constexpr = tl.float32):
    tl.static_assert(BLOCK >= 16, "too narrow")
    i = tl.arange(0, BLOCK)
    values = tl.load(x + i, i < count) * factor
    if bias is not None:
        values += tl.load(bias + i, i < count)
    tl.store(y + i, values.to(OUT), i < count)


CONFIGS = [triton.Config({"BLOCK": 64}, num_warps=2), triton.Config({"BLOCK": 128}, pre_hook=lambda args: None)]
tuned = triton.autotune(CONFIGS, key=["count"])(scale)


def without_torch():
    assert "torch" not in sys.modules
    return scale


def allocating(x):
    import torch

    assert x.is_cuda
    y = torch.empty(x.shape, device="cuda")
    tuned[lambda meta: (1,)](x, y, None, x.numel(), 2.0)
    return y


def too_narrow(x):
    scale[(1,)](x, x, None, 8, 2.0, 8)


def reading(x):
    scale[(1,)](x, x, None, int(x[0]), 2.0, 64)


def idle(x):
    return x


@triton.jit
def two_accumulators(a, c, steps):
    side, depth = tl.arange(0, 256), tl.arange(0, 16)
    first, second = tl.zeros((256, 256), tl.float32), tl.zeros((256, 256), tl.float32)
    for step in range(steps):
        left = tl.load(a + side[:, None] * 16 + depth[None, :] + step)
        right = tl.load(a + depth[:, None] * 256 + side[None, :] + step)
        first = tl.dot(left, right, first)
        second = tl.dot(right.T, left.T, second)
    tl.store(c + side[:, None] * 256 + side[None, :], (first * second).to(tl.float16))


@triton.jit
def with_hoppers_fence(x):
    tl.store(x, tl.inline_asm_elementwise("wgmma.fence.sync.aligned; mov.b32 $0, 0;", "=r", [], tl.int32, False, 1))


def with_a_wrong_target():
    from triton.backends.nvidia.compiler import CUDABackend

    make_ptx = CUDABackend.make_ptx
    CUDABackend.make_ptx = lambda *args: make_ptx(*args).replace(".target sm_90a", ".target sm_90")
    return with_hoppers_fence
