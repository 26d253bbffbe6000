"""The suites under configs/ give the verdicts that they are meant to."""

import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

CONFIGS = Path(__file__).resolve().parents[2] / "configs"
needs_cuda_toolkit = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs the CUDA Toolkit")


def assert_planted_verdicts(variants, faults):
    assert len({variant["params"]["fault"] for variant in variants}) == faults + 1
    for variant in variants:
        fault = variant["params"]["fault"]
        assert variant["verdict"] == ("pass" if fault == "none" else fault.replace("_", "-")), variant


def first_binary(path):
    """An --only expression for the first value of each axis."""
    terms = []
    for axis, values in yaml.safe_load(path.read_text())["axes"].items():
        first = values[0] if isinstance(values, list) else values
        for name, value in (first if isinstance(first, dict) else {axis: first}).items():
            terms.append(f"{name} == {str(value).lower()}")
    return " and ".join(terms)


def test_host_suites_pass(kassay):
    variants = kassay.run(CONFIGS / "host", status=0)
    assert {variant["suite"] for variant in variants} >= {"host_gemm", "host_reduce", "host_softmax"}
    assert {variant["verdict"] for variant in variants} == {"pass"}


def test_planted_host_faults_get_their_verdicts(kassay):
    assert_planted_verdicts(kassay.run(CONFIGS / "planted" / "host.yaml", "--timeout", 3, status=1), faults=6)


def test_gcc_12_2_is_wrong_only_when_optimising(kassay):
    if subprocess.run(["c++", "-dumpfullversion"], capture_output=True, text=True).stdout.strip() != "12.2.0":
        pytest.skip("needs g++ 12.2 as c++")
    variants = kassay.run(CONFIGS / "cases" / "gcc_110381.yaml", status=1)
    assert {variant["params"]["opt"]: variant["verdict"] for variant in variants} == {"O0": "pass", "O2": "wrong"}


@needs_cuda_toolkit
@pytest.mark.parametrize("suite", sorted((CONFIGS / "cuda").glob("*.yaml")), ids=lambda path: path.stem)
def test_cuda_suite_compiles(kassay, suite):
    variants = kassay.run(suite, "--compile-only", "--arch", "sm_90a", "--only", first_binary(suite), status=0)
    assert [variant["verdict"] for variant in variants] == ["compiled"]


@pytest.mark.gpu
def test_cuda_suites_pass(kassay):
    verdicts = [variant["verdict"] for variant in kassay.run(CONFIGS / "cuda", status=0)]
    assert verdicts.count("pass") >= 600


@pytest.mark.gpu
def test_planted_cuda_faults_get_their_verdicts(kassay):
    assert_planted_verdicts(kassay.run(CONFIGS / "planted" / "cuda.yaml", "--timeout", 3, status=1), faults=7)
