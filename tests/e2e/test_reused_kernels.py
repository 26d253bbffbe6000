"""A second run spares a DSL its compiles, and never takes an old kernel for a new one."""

import pytest

KERNEL = """
import helper
import triton
import triton.language as tl

@triton.jit
def scale(x, y):
    at = tl.arange(0, 64)
    tl.store(y + at, tl.load(x + at) * helper.FACTOR)

def wrapper(x, y):
    scale[(1,)](x, y)
"""
HELPER = """
import os
import triton.language as tl

FACTOR = tl.constexpr(int(os.environ.get("FACTOR", {factor})))
"""
SUITE = """
kernel: {{toolchain: {toolchain}, {how}}}
args:
  - {{name: x, dtype: f32, shape: [64]}}
  - {{name: y, dtype: f32, shape: [64], role: out}}
reference: {{y: 2 * x}}
"""
ENTRY = "source: kernel.py, entry: scale, grid: [1]"
CALL = "call: 'kernel.py:wrapper'"


def runner(kassay, python, toolchain, how):
    kassay.write("kernel.py", KERNEL)
    kassay.write("helper.py", HELPER.format(factor=2))
    kassay.write("suite.yaml", SUITE.format(toolchain=toolchain, how=how))
    return lambda *words: kassay.run("suite.yaml", f"--compiler={toolchain}={python}", *words)[0]


def kept(kassay):
    return {file: file.stat().st_mtime_ns for file in kassay.folder.glob("cache/kernels/*/*/scale.cubin")}


@pytest.mark.gpu
@pytest.mark.parametrize(("toolchain", "how"), [("triton", ENTRY), ("triton", CALL), ("torch", CALL)])
def test_a_kernel_is_kept_until_a_constant_that_it_takes_changes(kassay, python, toolchain, how):
    run = runner(kassay, python, toolchain, how)
    cold, kernels = run(), kept(kassay)
    warm = run()
    assert (warm["verdict"], warm["output_hash"]) == ("pass", cold["output_hash"])
    assert kassay.results()["compiles"] == (0 if how == ENTRY else 1)
    assert kernels and kept(kassay) == kernels

    kassay.environment["FACTOR"] = "3"
    assert run()["verdict"] == "wrong"
    del kassay.environment["FACTOR"]
    kassay.write("helper.py", HELPER.format(factor=4))
    assert run()["verdict"] == "wrong"


@pytest.mark.heavy
def test_a_constant_that_tritons_key_leaves_out_is_compiled_anew(kassay, python):
    run = runner(kassay, python, "triton", CALL)
    for factor in (2, 3):
        kassay.write("kernel.py", KERNEL + f"helper.FACTOR = tl.constexpr({factor})")
        assert run("--compile-only")["verdict"] == "compiled"
    assert len({file.read_bytes() for file in kept(kassay)}) == 2


@pytest.mark.heavy
def test_kept_kernels_keep_to_the_cap_and_can_be_declined(kassay, python):
    run = runner(kassay, python, "triton", CALL)
    assert run("--compile-only", "--recompile")["verdict"] == "compiled" and not kept(kassay)
    assert run("--compile-only", "--arch=sm_80")["verdict"] == "compiled" and len(kept(kassay)) == 1
    assert run("--compile-only", "--arch=sm_89", "--cache-size=1KB")["verdict"] == "compiled" and not kept(kassay)
