"""`kassay.check` on Triton kernels. The last tests lose the GPU on purpose, so test_check.py reads their outcomes."""

import kassay
import pytest
import torch
import triton
import triton.language as tl
from tuned import double, double_kernel


@triton.jit
def copy_kernel(x, y, step, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    tl.store(y + at.to(tl.int64) * step, tl.load(x + at % 100))


def copy(x, step):
    y = torch.empty_like(x)
    copy_kernel[(1,)](x, y, step, 128)
    return y


def test_the_autotuners_cache_stays_as_it_was():
    double(torch.randn(7, device="cuda"))
    before = dict(double_kernel.cache), torch.cuda.get_rng_state().tolist()
    kassay.check(double, lambda x: x + x, (torch.ones(300, device="cuda"),))
    assert (double_kernel.cache, torch.cuda.get_rng_state().tolist()) == before


def test_every_config_is_tried():
    x = torch.randn(300, device="cuda")
    kassay.check(double, lambda x: x + x, (x,), configs="all")
    with pytest.raises(kassay.Finding, match=r"(?s)config=double_kernel:BLOCK=64.*1 of 2 variants"):
        kassay.check(lambda x: double(x, 64), lambda x: x + x, (x,), configs="all")
    assert torch.equal(double(x), x + x)


def test_some_tensors_may_stay_on_the_host():
    def function(x, lengths):
        assert lengths.is_cpu
        return x[: int(lengths[0])] * torch.ones(1).cuda()

    kassay.check(function, function, (torch.randn(9, device="cuda"), torch.tensor([4])))


def test_a_reference_may_hold_a_tensor_out_of_sight():
    hidden = iter([torch.randn(9, 9, device="cuda", dtype=torch.bfloat16)] * 1000)
    x = torch.randn(3, 9, device="cuda", dtype=torch.bfloat16, requires_grad=True)
    kassay.check(lambda x: x @ next(hidden).T, lambda x: x @ next(hidden).T, (x,))


def test_overruns():
    kassay.check(lambda x: copy(x, 1), torch.clone, (torch.randn(100, device="cuda"),))


def test_faults():
    kassay.check(lambda x: copy(x, 1 << 36), torch.clone, (torch.randn(100, device="cuda"),))


def test_comes_later():
    kassay.check(double, lambda x: x + x, (torch.randn(300, device="cuda"),))


def test_needs_no_gpu():
    kassay.check(torch.neg, lambda x: -x, (torch.randn(3),))
