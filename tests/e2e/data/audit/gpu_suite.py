"""Tests for `kassay audit` to judge, of what only a GPU has."""

import torch
import triton
import triton.language as tl
from torch.testing import assert_close
from triton.tools.tensor_descriptor import TensorDescriptor
from triton_kernels import normal, scale, scale_kernel


@triton.jit
def stray_kernel(x, offset):
    tl.store(x + offset, 1.0)


def test_faults_the_device():
    stray_kernel[(1,)](normal(4), 2**40)


def test_in_a_graph():
    x = normal(100)
    scale(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = scale(x)
    graph.replay()
    assert_close(y, 2 * x)


def test_launched_without_the_jit():
    x, y = normal(100), torch.empty(100, device="cuda")
    scale_kernel.warmup(x, y, 2.0, 100, BLOCK=128, grid=(1,))[(1, 1, 1)](x, y, 2.0, 100, 128)
    assert_close(y, 2 * x, rtol=0.05, atol=0)


@triton.jit
def descriptor_kernel(x, y):
    y.store([0, 0], 2 * x.load([0, 0]))


def test_descriptors():
    x, y = normal(32, 32), torch.empty(32, 32, device="cuda")
    descriptor_kernel[(1,)](*(TensorDescriptor.from_tensor(one, [32, 32]) for one in (x, y)))
    assert_close(y, 2 * x, rtol=0.05, atol=0)


@triton.autotune([triton.Config({"OFFSET": 0}, num_warps=warps) for warps in (64, 4)], key=[])
@triton.jit
def too_many_warps_kernel(x, OFFSET: tl.constexpr):
    tl.store(x + OFFSET, 1.0)


def test_a_config_does_not_fit():
    x = torch.zeros(1, device="cuda")
    too_many_warps_kernel[(1,)](x)
    assert x.item() == 1


@triton.autotune([triton.Config({"OFFSET": offset}) for offset in (0, 2**40)], key=[])
@triton.jit
def sometimes_stray_kernel(x, OFFSET: tl.constexpr):
    tl.store(x + OFFSET, 1.0)


def test_a_config_faults_the_device():
    x = torch.zeros(1, device="cuda")
    sometimes_stray_kernel[(1,)](x)
    assert x.item() == 1


def test_beside_torch_compile():
    x = normal(100)
    assert_close(scale(x), torch.compile(lambda x: 2 * x, backend="aot_eager")(x))
