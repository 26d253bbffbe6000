"""`kassay repro` for CUDA and the Python compilers, as far as each goes with or without a GPU."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from repro_folder import make_repros

pytestmark = pytest.mark.heavy
ENVS = Path(os.environ.get("KASSAY_ENVS", Path.home() / ".cache/kassay-envs"))

TILELANG_KERNEL = """
import inspect

import tilelang.language as T
from sizes import LAST


def gemm(faulty):
    on_cpu = {"is_cpu": True} if "is_cpu" in inspect.signature(T.Kernel).parameters else {}

    @T.prim_func
    def main(a: T.Tensor((64, 64), "float32"), b: T.Tensor((64, 16), "float32"), c: T.Tensor((64, 16), "float32")):
        with T.Kernel(1, **on_cpu):
            for i, j in T.grid(64, 16):
                c[i, j] = 0
                for k in T.serial(LAST + 1 - faulty):
                    c[i, j] += a[k, i] * b[k, j]

    return main
"""
TILELANG_SUITE = """
version: 1
name: lost_term
kernel: {toolchain: tilelang, target: cpu, source: kernel.py, entry: gemm, params: {faulty: faulty}}
axes: {faulty: [0, 1]}
args:
  - {name: a, dtype: f32, shape: [64, 64]}
  - {name: b, dtype: f32, shape: [64, 16]}
  - {name: c, dtype: f32, shape: [64, 16], role: out}
reference:
  c: matmul(transpose(a), b)
"""


def environment(name):
    if not (ENVS / name).exists():
        pytest.skip(f"needs `ci/dsl-envs {name}`")
    return ENVS / name


@pytest.fixture
def python():
    return environment("base") / "bin/python"


def test_a_tilelang_miscomputation_makes_its_inputs_and_its_reference(kassay, python):
    kassay.write("kernel.py", TILELANG_KERNEL)
    kassay.write("sizes.py", "LAST = 63\n")
    kassay.run(kassay.write("suite.yaml", TILELANG_SUITE), "--compiler", f"tilelang={python}", status=1)
    [repro] = make_repros(kassay, "--budget", 0)
    assert repro.issue.startswith("# [BUG]") and "It passes." in repro.issue and "FAIL: 1024 wrong" in repro.issue
    assert repro.files == ["ISSUE.md", "interesting.sh", "repro.py", "run.sh"] and repro.added_lines() <= 60
    repro.run(2, PYTHON="false")


@pytest.mark.parametrize(("case", "toolchain"), [("triton_7817", "triton"), ("helion_452", "helion")])
def test_a_compile_failure_needs_no_gpu(kassay, root, python, case, toolchain):
    kassay.run(root / f"configs/cases/{case}.yaml", "--compiler", f"{toolchain}={python}", "--compile-only", status=1)
    [repro] = make_repros(kassay, "--budget", 0, "--env", "CUDA_VISIBLE_DEVICES=")
    assert "It passes." in repro.issue and "`run.sh` exits 1" in repro.issue and repro.added_lines() <= 60


def test_the_narrow_b_assert(kassay, root, python):
    asserting, older = environment("tilelang-0.1.12"), environment("tilelang-0.1.11")
    words = ["--compiler", f"tilelang={python}", "--env", f"PYTHONPATH={asserting}", "--only", "dtype == f16"]
    kassay.run(root / "configs/cases/narrow_b.yaml", *words, "--compile-only", status=1)
    [repro] = make_repros(kassay, "--budget", 0, "--good-env", f"PYTHONPATH={older}")
    assert "Not a canonical GMMA_MN layout" in repro.issue and "It passes." in repro.issue
    assert "`run.sh` exits 1" in repro.issue and "`run.sh` exits 0" in repro.issue


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_cuda_compile_failures(kassay, root):
    only = "factor >= 11 and factor <= 13"
    kassay.run(root / "configs/planted/cuda.yaml", "--only", only, "--compile-only", "--arch", "sm_90a", status=1)
    repros = make_repros(kassay, "--budget", 0)
    assert len(repros) == 2 and all("It passes." in repro.issue for repro in repros)


@pytest.mark.gpu
@pytest.mark.parametrize("fault", ["wrong", "flaky", "crash"])
def test_planted_cuda_faults(kassay, root, fault):
    kassay.run(root / "configs/planted/cuda.yaml", "--only", f"fault == '{fault}' or factor == 2", status=1)
    [repro] = make_repros(kassay, "--budget", 20)
    output = repro.run(1)
    assert output.index("PASS") < output.index("FAIL") and repro.added_lines() <= 60


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="needs shellcheck")
def test_run_sh_is_clean_shell(kassay, root):
    kassay.run(root / "configs/planted/host.yaml", "--only", "factor in [2, 7]", status=1)
    [repro] = make_repros(kassay, "--budget", 0)
    subprocess.run(["shellcheck", repro.folder / "run.sh"], check=True)
