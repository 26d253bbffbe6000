"""Real Triton, TileLang and Helion through the program. Only the last two tests need a GPU."""

import shutil
import subprocess

import pytest

pytestmark = pytest.mark.heavy
needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs the CUDA toolkit")


@pytest.fixture
def run(kassay, root):
    """Runs a bundled suite with the pinned compilers, or with one `release` over them."""

    def environment(name):
        return subprocess.check_output([root / "ci/dsl-envs", name], text=True).strip()

    def run_suite(suite, *words, release=None, status=None):
        python = f"{environment('base')}/bin/python"
        options = [word for name in ("triton", "tilelang", "helion") for word in ("--compiler", f"{name}={python}")]
        if release:
            options += ["--env", f"PYTHONPATH={environment(release)}"]
        return kassay.run(root / "configs" / suite, *options, "--jobs", 1, *words, status=status)

    return run_suite


def by(axis, variants):
    return {variant["params"][axis]: variant for variant in variants}


def test_a_triton_assertion_is_found_with_no_gpu(run):
    rows = by("rows", run("cases/triton_7817.yaml", "--compile-only", status=1))
    assert (rows[16]["verdict"], rows[32]["verdict"]) == ("compiled", "compile-assert")
    assert "numScanBlocks" in rows[32]["signature"]


@pytest.mark.parametrize("target", ["cuda", "rocm"])
def test_triton_compiles_for_each_target(run, target):
    variants = run("triton/softmax.yaml", "--compile-only", "--target", target, "--only", "warps == 4", status=0)
    assert {variant["verdict"] for variant in variants} == {"compiled"}


def test_tilelang_runs_on_the_cpu(run):
    variants = run("tilelang/gemm_cpu.yaml", "--only", "tile == 4", status=0)
    assert [variant["verdict"] for variant in variants] == ["pass", "pass"]


@needs_nvcc
@pytest.mark.parametrize(("release", "verdict"), [("0.1.11", "compiled"), ("0.1.12", "compile-assert")])
def test_narrow_b_is_exposed_by_an_assertion(run, release, verdict):
    one = ("--set", "threads=256", "--set", "dtype=f16")
    (variant,) = run("cases/narrow_b.yaml", "--compile-only", *one, release=f"tilelang-{release}")
    assert variant["verdict"] == verdict
    assert verdict == "compiled" or "Not a canonical GMMA_MN layout" in variant["signature"]


def test_one_form_of_the_int4_matmul_fails_to_trace(run):
    forms = by("form", run("cases/helion_452.yaml", "--compile-only", status=1))
    assert (forms["sliced_to_end"]["verdict"], forms["sliced_by_length"]["verdict"]) == ("compile-error", "compiled")
    assert "is invalid for input of size" in forms["sliced_to_end"]["signature"]


@pytest.mark.gpu
@pytest.mark.parametrize("folder", ["triton", "tilelang"])
def test_replayed_kernels_pass(run, folder):
    assert {variant["verdict"] for variant in run(f"{folder}/gemm.yaml", "--replay", status=0)} == {"pass"}


@pytest.mark.gpu
def test_triton_7749_is_wrong_with_few_warps(run):
    variants = run("cases/triton_7749.yaml", "--replay", status=1)
    wrong = {(v["params"]["warps"], v["params"]["base"]) for v in variants if v["verdict"] != "pass"}
    assert wrong == {(1, -64), (2, -64)}
