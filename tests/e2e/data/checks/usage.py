"""`kassay.check` as tests call it. test_check.py runs this file, in a Python that has torch."""

import copy
import dataclasses
import os
import pickle
import random

import kassay
import numpy as np
import pytest
import torch
import torch.nn.functional as F

pytestmark = pytest.mark.filterwarnings("error")
DEVICE = os.environ.get("CHECK_DEVICE", "cpu")


def randn(*shape, dtype=torch.float32, grad=False):
    return torch.randn(*shape, device=DEVICE).to(dtype).requires_grad_(grad)


def quick(*arguments, **keywords):
    return kassay.check(*arguments, inputs="given", **keywords)


def finding(*arguments, check=quick, **keywords):
    with pytest.raises(kassay.Finding) as raised:
        check(*arguments, **keywords)
    return raised.value


def wrong_outputs(found):
    return {name for name, output in found.result.variants[0]["outputs"].items() if output["wrong"]}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def rms_norm(x, w, eps=1e-6):
    wide = x.float()
    return (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + eps)).to(x.dtype) * w


class SteepGradient(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return x.clone()

    @staticmethod
    def backward(context, dx):
        return dx * 1.05


class Norm(torch.nn.Module):
    def __init__(self, function=rms_norm):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(32, device=DEVICE, dtype=torch.bfloat16))
        self.function = function

    def forward(self, x):
        return self.function(x, self.weight)


def test_a_right_kernel_passes_and_leaves_its_caller_alone():
    x, w = randn(5, 32, dtype=torch.bfloat16, grad=True), randn(32, dtype=torch.bfloat16, grad=True)

    def state():
        generators = torch.get_rng_state().tolist(), random.getstate(), np.random.get_state()[1].tolist()
        return x.tolist(), x._version, x.grad, generators, torch.get_default_dtype(), torch.get_num_threads()

    before = state()
    result = kassay.check(lambda x, w, eps: F.rms_norm(x, (32,), w, eps), rms_norm, (x, w), {"eps": 1e-6})
    assert result.verdict == "pass"
    assert 0 < result.smallest_error < 0.2
    assert set(result.variants[0]["outputs"]) == {"out", "x_grad", "w_grad"}
    assert state() == before


def test_a_wrong_gradient_is_named():
    found = finding(lambda x, w: rms_norm(x, SteepGradient.apply(w)), rms_norm, (randn(5, 32), randn(32, grad=True)))
    assert (found.verdict, wrong_outputs(found)) == ("wrong", {"w_grad"})
    assert "w_grad, on given inputs" in str(found)
    assert f"kassay run {__file__}::test_a_wrong_gradient_is_named" in str(found)
    assert pickle.loads(pickle.dumps(found)).verdict == "wrong"


def test_redrawn_inputs_show_what_the_example_hides_and_kept_ones_stay():
    def from_zero(x):
        return x.amax(-1).clamp(min=0)

    x = randn(4, 32)
    found = finding(from_zero, lambda x: x.amax(-1), (x,), check=kassay.check)
    assert "on negative inputs" in str(found) and "kassay.keep" in str(found)
    kassay.check(from_zero, lambda x: x.amax(-1), (kassay.keep(x),))


def test_draws_keep_sign_scale_masks_and_integers():
    given = [randn(4, 16) * 0.01, -randn(4, 16).sigmoid(), (randn(4, 16) > 0).float(), randn(4, 16).tril()]
    given.append(torch.tensor([3, 0], dtype=torch.int32, device=DEVICE))
    seen = []

    def function(x, gate, mask, triangle, index):
        return (x * mask + gate + triangle)[index]

    def kernel(*tensors):
        seen.append([tensor.clone() for tensor in tensors])
        return function(*tensors)

    kassay.check(kernel, function, given)
    assert all(map(torch.equal, seen[0], given))
    assert not torch.equal(seen[-1][0], given[0])
    for x, gate, mask, triangle, index in seen:
        assert 0.003 < x.abs().max() < 0.2
        assert gate.min() > -1 and gate.max() < 0
        assert torch.equal(mask, given[2]) and torch.equal(index, given[4]) and torch.equal(triangle, triangle.tril())


def test_extremes_are_drawn_only_on_request():
    def naive(x):
        return x.exp() / x.exp().sum(-1, keepdim=True)

    kassay.check(naive, lambda x: x.softmax(-1), (randn(4, 16),))
    assert "large" in str(finding(naive, lambda x: x.softmax(-1), (randn(4, 16),), check=kassay.check, inputs="all"))


def test_exploring_moves_sizes_that_the_call_does_not_fix():
    shapes = set()

    def in_fours(x, width):
        shapes.add(tuple(x.shape))
        return x[: len(x) // 4 * 4].sum(0)

    arguments = in_fours, lambda x, width: x.sum(0), (randn(8, 6), 6)
    kassay.check(*arguments)
    assert "with x_dim0=" in str(finding(*arguments, check=kassay.check, explore=6))
    assert {columns for _, columns in shapes} == {6}


def test_the_seed_changes_what_is_drawn():
    def last_input(seed):
        seen = []
        kassay.check(lambda x: seen.append(x.tolist()) or -x, torch.neg, (x,), seed=seed)
        return seen[-1]

    x = randn(8)
    assert last_input(1) == last_input(1) != last_input(2)


def test_a_modules_parameters_are_redrawn_and_put_back():
    kernel, x = Norm(lambda x, w: rms_norm(x, w * w.detach())), randn(5, 32, dtype=torch.bfloat16)
    pointer = kernel.weight.data_ptr()
    assert "weight_grad" in quick(kernel, Norm(), (x,)).variants[0]["outputs"]
    assert wrong_outputs(finding(kernel, Norm(), (x,), check=kassay.check)) == {"out", "weight_grad"}
    assert (kernel.weight == 1).all() and kernel.weight.grad is None and kernel.weight.data_ptr() == pointer


def test_a_reference_module_may_be_wider_but_must_have_the_same_weights():
    kernel = torch.nn.Linear(16, 8, device=DEVICE, dtype=torch.bfloat16)
    wide = copy.deepcopy(kernel).float()
    x = randn(5, 16, dtype=torch.bfloat16, grad=True)
    result = quick(kernel, lambda x: wide(x.float()), (x,))
    assert set(result.variants[0]["outputs"]) == {"out", "input_grad", "weight_grad", "bias_grad"}
    assert wide.weight.dtype == torch.float32
    with pytest.raises(ValueError, match="different values for weight"):
        quick(kernel, torch.nn.Linear(16, 8, device=DEVICE, dtype=torch.bfloat16), (x,))


def test_autocast_allows_its_dtype_and_keeps_no_stale_weights():
    linear = torch.nn.Linear(16, 8, device=DEVICE)
    with torch.autocast(DEVICE, torch.bfloat16):
        result = kassay.check(linear, lambda x: F.linear(x, linear.weight, linear.bias), (randn(5, 16),))
    assert 0.001 < result.smallest_error < 0.5


def test_buffers_that_a_module_updates_are_checked_and_put_back():
    kernel, reference = (torch.nn.BatchNorm1d(4, device=DEVICE) for _ in range(2))
    quick(kernel, reference, (randn(16, 4),))
    kernel.momentum = 0.2
    assert wrong_outputs(finding(kernel, reference, (randn(16, 4),))) == {"running_mean", "running_var"}
    assert not kernel.running_mean.any() and not reference.running_mean.any()


def test_closures_hold_tensors_and_make_their_own():
    w, table = randn(16, 8, dtype=torch.bfloat16, grad=True), randn(8, dtype=torch.bfloat16)
    half_table = table / 2

    def reference(x):
        ramp = torch.arange(8, device=DEVICE) + torch.zeros(8, device=x.device).to(DEVICE)
        return (x @ w + 2 * half_table + ramp).to(x.dtype)

    def kernel(x, through=lambda w: w):
        return x @ through(w) + table + torch.arange(8, device=DEVICE)

    x = randn(5, 16, dtype=torch.bfloat16)
    quick(kernel, reference, (x,))
    assert wrong_outputs(finding(lambda x: kernel(x, SteepGradient.apply), reference, (x,))) == {"w_grad"}


@dataclasses.dataclass(frozen=True)
class Batch:
    values: torch.Tensor
    scale: float


def test_arguments_and_results_may_be_nested():
    def function(pair, batch, *, mask, bias=1):
        total = pair[0] + pair[1]["y"] * batch.scale + batch.values.sum()
        return {"total": total.masked_fill(mask, bias), "more": (None, total > 0, [int(mask.sum())])}

    args = ([randn(6, grad=True), {"y": randn(6)}], Batch(randn(3), 0.5))
    result = quick(function, function, args, {"mask": randn(6) > 0})
    assert set(result.variants[0]["outputs"]) == {"total", "more_1", "more_2_0", "pair_0_grad"}


def test_the_kernel_gets_the_callers_strides_and_overlaps():
    def kernel(q, k, same, bias):
        assert q.stride() == (16, 1) and k.data_ptr() == q.data_ptr() + 32 and same is q and bias.stride() == (0, 1)
        return q * k + bias

    q, k = randn(4, 16).chunk(2, -1)
    kassay.check(kernel, lambda q, k, same, bias: same * k + bias, (q, k, q, randn(8).expand(4, 8)))


def test_writes_of_the_reference_are_outputs_and_others_are_findings():
    def add(x, y):
        x.add_(y)

    def add_and_spoil(x, y):
        x.add_(y)
        y.zero_()

    x, y = randn(8), randn(8)
    before = x.clone()
    assert wrong_outputs(finding(lambda x, y: None, add, (x, y))) == {"x"}
    assert "clobbers=['y']" in str(finding(add_and_spoil, add, (x, y)))
    for clobbers in (["y"], 1, y):
        quick(add_and_spoil, add, (x, y), clobbers=clobbers)
    quick(add, add, (x[:4], x[4:]))
    quick(lambda x, all_of: x.mul_(2).sum() + all_of, lambda x, all_of: x.mul_(2).sum() + all_of, (x[2:], x))
    quick(lambda x: x.mul_(3), lambda x: x.mul_(3), (randn(8, grad=True),))
    assert torch.equal(x, before)


def test_there_may_be_no_tensor_to_draw_or_an_empty_one():
    assert kassay.check(lambda n: torch.arange(n, device=DEVICE), lambda n: torch.arange(n), (5,)).verdict == "pass"
    assert quick(torch.cat, torch.cat, ([randn(0, 3), randn(2, 3)],)).verdict == "pass"
    assert "wrong shape" in str(finding(lambda x: (x, x), lambda x: (x, x[:0]), (randn(2),)))


def test_memory_faults_are_found():
    def leaves_one(x):
        out = torch.empty_like(x)
        out[:-1] = x[:-1]
        return out

    assert "never written" in str(finding(leaves_one, torch.clone, (randn(8),)))


def test_the_kernel_may_store_its_inputs_dtype_where_the_reference_is_wider():
    def reference(a, b):
        return a.float() @ b.float()

    args = randn(4, 16, dtype=torch.bfloat16), randn(16, 4, dtype=torch.bfloat16)
    quick(torch.matmul, reference, args)
    assert finding(lambda a, b: (a @ b).float(), reference, args).verdict == "wrong"
    assert "wrong dtype" in str(finding(lambda x: x.half(), torch.clone, (randn(4),)))


def test_accept_judges_ties():
    def last_largest(x):
        return x.shape[-1] - 1 - x.flip(-1).argmax(-1)

    def is_largest(x, index):
        return x.gather(1, index[:, None])[:, 0] == x.amax(-1)

    x = torch.tensor([[1.0, 3, 3], [2, 2, 0]], device=DEVICE)
    assert finding(last_largest, lambda x: x.argmax(-1), (x,)).verdict == "wrong"
    quick(last_largest, lambda x: x.argmax(-1), (x,), accept=is_largest)
    assert finding(lambda x: x.argmin(-1), lambda x: x.argmax(-1), (x,), accept=is_largest).verdict == "wrong"


@pytest.mark.skipif(DEVICE != "cpu", reason="on_gpu.py has this for a GPU")
@pytest.mark.filterwarnings("ignore")
def test_every_config_is_tried_and_the_autotuners_cache_stays_empty(monkeypatch):
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    from tuned import double, double_kernel

    kassay.check(double, lambda x: x + x, (randn(100),), inputs="given")
    assert not double_kernel.cache
    found = finding(lambda x: double(x, 256), lambda x: x + x, (randn(100),), configs="all")
    assert "config=double_kernel:BLOCK=256" in str(found) and "1 of 2 variants" in str(found)


def test_a_check_that_proves_too_little_raises():
    x = randn(32, dtype=torch.bfloat16)
    assert finding(torch.exp, torch.exp, (x,), must_see=1e-4).verdict == "inconclusive"


def test_an_exception_in_the_kernel_is_a_crash_and_an_interrupt_gets_through():
    def interrupt(x):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        quick(interrupt, torch.neg, (randn(4),))
    found = finding(lambda x: x + 1 / 0, torch.neg, (randn(4),))
    assert found.verdict == "crash" and isinstance(found.__cause__, ZeroDivisionError)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_gradients_are_not_checked_where_they_are_off(mode):
    x, norm = randn(2, 32, dtype=torch.bfloat16, grad=True), Norm()
    with mode():
        assert set(quick(norm, Norm(), (x,)).variants[0]["outputs"]) == {"out"}


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("kernel", 3, TypeError),
        ("kernel", lambda: None, TypeError),
        ("kernel", lambda x: [x], ValueError),
        ("reference", lambda x: None, ValueError),
        ("reference", lambda x: x @ x.new_ones(9, 9), ValueError),
        ("args", torch.ones(3), TypeError),
        ("kwargs", [1], TypeError),
        ("inputs", "some", ValueError),
        ("configs", 2, ValueError),
        ("must_see", "2%", TypeError),
        ("must_see", float("nan"), ValueError),
        ("clobbers", "z", ValueError),
        ("accept", {"z": bool}, ValueError),
        ("accept", lambda a, b, c: a, TypeError),
        ("explore", "yes", TypeError),
        ("seed", -1, ValueError),
        ("precision", {"math": "sloppy"}, ValueError),
    ],
)
def test_wrong_use_names_the_argument(name, value, error):
    right = {"kernel": torch.neg, "reference": torch.neg, "args": (randn(3),), "inputs": "given"}
    with pytest.raises(error, match=f"`{name}`"):
        kassay.check(**right | {name: value})


def test_the_gradient_that_flows_in_is_not_the_tests_own_first_draw():
    class Square(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.save_for_backward(x)
            return x * x

        @staticmethod
        def backward(context, gradient):
            return 2 * context.saved_tensors[0] ** 2

    assert wrong_outputs(finding(Square.apply, lambda x: x * x, (randn(9, 48, grad=True),))) == {"x_grad"}
