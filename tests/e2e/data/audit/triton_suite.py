"""Tests for `kassay audit` to judge. tests/e2e/test_audit_dsls.py has what it should say of each."""

import itertools

import pytest
import torch
import triton_kernels as kernels
from torch.testing import assert_close
from triton_kernels import DEVICE, add, normal, scale, square, tuned

RUNS = itertools.count()


def test_tight():
    x = normal(100)
    assert_close(scale(x), 2 * x)


def test_five_percent():
    x = normal(100)
    assert_close(scale(x), 2 * x, rtol=0.05, atol=0)


def test_small_values():
    x = normal(100) / 1000
    assert_close(scale(x), 2 * x, rtol=0.01, atol=0.05)


def test_no_launch():
    assert_close(normal(4) * 0, torch.zeros(4, device=DEVICE))


def test_zero_anyway():
    assert not scale(normal(100), 0.0).any()


def test_zero_after_a_nonzero_step():
    assert not scale(add(normal(100), normal(100)), 0.0).any()


def test_expects_an_exception():
    with pytest.raises(RuntimeError):
        torch.zeros(scale(normal(100)).shape).view(7)


def test_expects_a_mismatch():
    x = normal(100)
    with pytest.raises(AssertionError):
        assert_close(scale(x), 3 * x)


def test_flaky():
    scale(normal(100))
    assert next(RUNS) < 2


def test_one_kernel_against_another():
    x = normal(100)
    assert_close(scale(x), add(x, x))


def test_a_kernel_against_itself():
    x = normal(100)
    assert_close(scale(x), scale(x))


def test_chain_with_three_percent():
    x = normal(100)
    y = scale(x)
    assert_close(add(y, y), 4 * x, rtol=0.03, atol=0)


def test_gains_that_cancel():
    x, weights = normal(32), normal(32).abs()
    weighted, total = torch.empty(1, device=DEVICE), torch.empty(1, device=DEVICE)
    kernels.sums_kernel[(1,)](x, weights, weighted, total, BLOCK=32)
    assert_close((weighted / total)[0], (x * weights).sum() / weights.sum())


def test_one_output_unchecked():
    x, weights = normal(32), normal(32)
    weighted, total = torch.empty(1, device=DEVICE), torch.empty(1, device=DEVICE)
    kernels.sums_kernel[(1,)](x, weights, weighted, total, BLOCK=32)
    assert_close(total[0], weights.sum())


def test_atomics_over_many_launches():
    x, total = normal(32).abs(), torch.zeros(1, device=DEVICE)
    for _ in range(8):
        kernels.accumulate_kernel[(1,)](x, total, BLOCK=32)
    assert_close(total[0], 8 * x.sum(), rtol=0.03, atol=0)


def test_in_place():
    x = normal(100)
    y = x.clone()
    kernels.scale_kernel[(1,)](y, y, 2.0, 60, BLOCK=64)
    assert_close(y, torch.cat([2 * x[:60], x[60:]]))


def test_in_place_checks_only_the_rest():
    x = normal(100)
    y = x.clone()
    kernels.scale_kernel[(1,)](y, y, 2.0, 60, BLOCK=64)
    assert_close(y[60:], x[60:])


def test_integers():
    x, index = torch.arange(32.0, device=DEVICE), torch.empty(1, dtype=torch.int32, device=DEVICE)
    kernels.argmax_kernel[(1,)](x, index, BLOCK=32)
    assert index.item() == 31


def test_gradient_unchecked():
    x = normal(100).requires_grad_()
    y = kernels.Triple.apply(x)
    y.sum().backward()
    assert_close(y, 3 * x)


@pytest.fixture(scope="module")
def doubled():
    x = normal(100)
    return x, scale(x)


def test_launch_in_a_fixture(doubled):
    assert_close(doubled[1], 2 * doubled[0])


def test_overflow():
    x = normal(100)
    y = x.clone()
    kernels.unmasked_kernel[(1,)](y, 100, BLOCK=128)
    assert_close(y, x + 1)


def test_overflow_of_a_view():
    x = normal(128)
    y = x.clone()
    kernels.unmasked_kernel[(1,)](y[:100], 100, BLOCK=128)
    assert_close(y[:100], x[:100] + 1)


def test_parameter():
    x = torch.nn.Parameter(normal(100))
    assert_close(scale(x), 2 * x.detach())


def check_the_head(length):
    x = normal(100)
    y = scale(x, blocks=3)
    assert_close(y[:length], 2 * x[:length])


def test_tail_unchecked_by_a_helper():
    check_the_head(96)


def test_tail_unchecked():
    x = normal(100)
    assert_close(scale(x, blocks=3)[:96], 2 * x[:96])


def test_tail_happens_to_be_zero():
    x = normal(100)
    x[96:] = 0
    assert_close(scale(x, blocks=3) + 1, 2 * x + 1)


def test_tail_in_a_custom_operator():
    x = normal(100)
    y = kernels.scale_first_block(x)
    assert_close(y[:32], 2 * x[:32])


def test_unwritten_scratch_is_summed():
    x = normal(128)
    assert_close(kernels.sum_through_scratch(x, used=5), x.sum())


def test_scratch():
    x = normal(128)
    assert_close(kernels.sum_through_scratch(x), x.sum())


def test_padded_output():
    x, y = normal(100), torch.empty(128, device=DEVICE)
    kernels.scale_kernel[(1,)](x, y, 2.0, 100, BLOCK=128)
    assert_close(y[:100], 2 * x)


def test_output_in_two_launches():
    x = normal(128)
    y = torch.empty_like(x)
    kernels.scale_kernel[(1,)](x, y, 2.0, 64, BLOCK=64)
    kernels.scale_kernel[(1,)](x[64:], y[64:], 2.0, 64, BLOCK=64)
    assert_close(y, 2 * x)


def test_bad_config():
    x = normal(100)
    assert_close(square(x) + tuned(128, 64, 512)(x), x * x - x)


def test_bad_first_config():
    x = normal(100)
    assert_close(tuned(64, 128)(x), -x)


def long_enough(configs, args, **_):
    return [config for config in configs if config.kwargs["BLOCK"] >= args["n"]]


def test_configs_pruned_or_refused():
    x = normal(100)
    assert_close(tuned(128, 64, 256, prune=long_enough)(x), -x)
