"""`kassay repro` for Triton's wrappers and autotuners, for Gluon, and for torch on a GPU."""

import pytest
from repro_folder import make_repros

pytestmark = pytest.mark.heavy

WRAPPERS = """
import torch
import triton
import triton.language as tl


@triton.autotune([triton.Config({"B": 256})], key=[])
@triton.jit
def copy(x, y, B: tl.constexpr):
    tl.store(y + tl.arange(0, B), tl.load(x + tl.arange(0, B)))


@triton.autotune([triton.Config({"B": size}) for size in (256, 128, 24)], key=[])
@triton.jit
def double(x, y, B: tl.constexpr):
    tl.store(y + tl.arange(0, B), 2 * tl.load(x + tl.arange(0, B)))


def tuned(x):
    between, y = torch.empty_like(x), torch.empty_like(x)
    copy[(1,)](x, between)
    double[(1,)](between, y)
    return y


@triton.jit
def double_and_stray(x, y, STRAY: tl.constexpr):
    tl.store(y + tl.arange(0, 256), 2 * tl.load(x + tl.arange(0, 256)))
    if STRAY:
        tl.store(y + 256, 1.0)


def straying(x, fault):
    y = torch.empty_like(x)
    double_and_stray[(1,)](x, y, fault)
    return y


@torch.compile
def compiled(x, fault):
    return x * (2 + fault * torch.compiler.is_compiling())
"""
SUITE = """
version: 1
name: wrapper
kernel: {{toolchain: {toolchain}, call: "wrappers.py:{name}", params: {{{param}: choice}}}}
axes: {{choice: {choices}}}
args:
  - {{name: x, dtype: f32, shape: [256]}}
  - {{name: y, dtype: f32, shape: [256], role: out, returned: 0}}
reference: {{y: 2 * x}}
"""


def config(size):
    return f"double:B={size}:num_warps=4:num_stages=3"


def repro_of(kassay, python, toolchain, name, param, choices, *words, budget=0):
    kassay.write("wrappers.py", WRAPPERS)
    suite = kassay.write("suite.yaml", SUITE.format(toolchain=toolchain, name=name, param=param, choices=choices))
    kassay.run(suite, "--compiler", f"{toolchain}={python}", *words, status=1)
    [repro] = make_repros(kassay, "--budget", budget)
    assert "It passes." in repro.issue
    return repro


def test_a_config_that_does_not_compile_is_chosen_by_its_name(kassay, python):
    choices = [config(256), config(24)]
    repro = repro_of(kassay, python, "triton", "tuned", "autotune_config", choices, "--compile-only", "--jobs", 1)
    assert "power of 2" in repro.issue and "It needs no GPU." in repro.issue


@pytest.mark.gpu
@pytest.mark.parametrize(("toolchain", "choices"), [("triton", [0, 1]), ("torch", [config(256), config(128)])])
def test_a_wrong_config_of_one_kernel_in_a_wrapper(kassay, python, toolchain, choices):
    repro = repro_of(kassay, python, toolchain, "tuned", "autotune_config", choices)
    assert "FAIL: 128 wrong" in repro.run(1, "--no-control", PYTHON=python)


@pytest.mark.gpu
def test_a_write_past_a_tensor_that_the_wrapper_made(kassay, python):
    repro = repro_of(kassay, python, "triton", "straying", "fault", [0, 1])
    assert "guard bands[" in repro.issue


@pytest.mark.gpu
def test_a_fault_that_needs_torch_compile(kassay, python):
    repro = repro_of(kassay, python, "torch", "compiled", "fault", [0, 1])
    assert "FAIL: 256 wrong" in repro.issue


@pytest.mark.gpu
def test_the_planted_gluon_fault(kassay, root, python):
    kassay.run(root / "configs/planted/gluon.yaml", "--compiler", f"gluon={python}", status=1)
    [repro] = make_repros(kassay, "--budget", 60)
    assert repro.issue.startswith("# [Gluon] Wrong result") and "It passes." in repro.issue
    assert "shrunk from" in repro.issue and repro.added_lines() <= 60
    assert "y[0]: expected" in repro.run(1, "--no-control", PYTHON=python)
