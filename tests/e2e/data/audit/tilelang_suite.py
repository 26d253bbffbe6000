"""Tests for `kassay audit` to judge, on TileLang's CPU target."""

import functools

import tilelang
import tilelang.language as T
import torch
from torch.testing import assert_close


def program(n, written):
    @T.prim_func
    def main(x: T.Tensor((n,), "float32"), y: T.Tensor((n,), "float32")):
        with T.Kernel(written) as at:
            y[at] = 2 * x[at]

    return main


@functools.cache
def double(n, written):
    return tilelang.compile(program(n, written), out_idx=[1], target="c")


@tilelang.autotune(configs=[{"written": 64}, {"written": 60}])
@tilelang.jit(target="c")
def tuned_double(n, written=0):
    return program(n, written)


def test_tight():
    x = torch.randn(64)
    assert_close(double(64, 64)(x), 2 * x)


def test_small_values():
    x = torch.randn(64) / 1000
    assert_close(double(64, 64)(x), 2 * x, atol=0.05, rtol=0)


def test_through_the_profiler():
    x = torch.randn(64)
    profiler = double(64, 64).get_profiler()
    assert_close(profiler.func(x), 2 * x, rtol=0.05, atol=0)


def test_tail_unchecked():
    x = torch.randn(64)
    assert_close(double(64, 60)(x)[:60], 2 * x[:60])


def test_bad_config():
    x, y = torch.randn(64), torch.zeros(64)
    tuned_double(64)(x, y)
    assert_close(y, 2 * x)
