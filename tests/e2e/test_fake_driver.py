"""kassay's side of a CUDA launch, against a stand-in for the driver. No kernel runs on a GPU here."""

import shutil
import subprocess

import pytest

SUITE = """
    kernel: {toolchain: cuda, source: twice.cu, entry: twice, grid: [1], block: [threads]}
    axes: {threads: [32, 64, 96, 128, 1024, 256]}
    args:
      - {name: x, dtype: f32, shape: [100]}
      - {name: y, dtype: f32, shape: [100], role: out}
      - {name: n, dtype: COUNT, value: 100}
    reference: {y: 2 * x}
"""


@pytest.fixture
def driver(kassay, root):
    if not shutil.which("nvcc"):
        pytest.skip("needs the CUDA toolkit")
    source = root / "tests/e2e/data/fake_driver.cpp"
    subprocess.run(["c++", "-shared", "-fPIC", source, "-o", kassay.folder / "libcuda.so.1"], check=True)
    kassay.write("twice.cu", "__global__ void twice(const float* x, float* y, int n) {}\n")
    return ["--env", f"LD_LIBRARY_PATH={kassay.folder}"]


def test_a_device_fault_costs_one_variant(kassay, driver):
    kassay.write("suite.yaml", SUITE.replace("COUNT", "i32"))
    variants = kassay.run("suite.yaml", *driver, "--jobs", 1, status=1)
    assert [one["verdict"] for one in variants] == ["pass", "wrong", "crash", "pass", "unsupported", "pass"]
    assert variants[2]["signature"].startswith("CUDA_ERROR_ILLEGAL_ADDRESS")
    assert [(gpu["name"], gpu["arch"]) for gpu in kassay.results()["devices"]] == [("Fake GPU", "sm_90a")] * 2


def test_a_bundle_launches_as_a_fresh_compile_does(kassay, driver):
    kassay.write("suite.yaml", SUITE.replace("COUNT", "i32"))
    direct = kassay.run("suite.yaml", *driver, "--only", "threads == 32", status=0)
    kassay("bundle", "suite.yaml", "--compiler", "cuda=nvcc", "--out", "bundle", status=0)
    replayed = kassay.run("bundle", *driver, "--only", "threads == 32", status=0)
    assert replayed[0]["output_hash"] == direct[0]["output_hash"]


def test_an_arg_of_the_wrong_size_is_the_suites_fault(kassay, driver):
    kassay.write("suite.yaml", SUITE.replace("COUNT", "i64"))
    (variant,) = kassay.run("suite.yaml", *driver, "--only", "threads == 32", status=3)
    assert variant["verdict"] == "error"
    assert "parameter 3 has 4 bytes" in variant["detail"]


def test_a_fault_that_needs_contention_is_flaky(kassay, driver):
    kassay.write("suite.yaml", SUITE.replace("COUNT", "i32"))
    (variant,) = kassay.run("suite.yaml", *driver, "--set", "threads=160", status=1)
    assert (variant["verdict"], variant["failed_launches"], variant["needs_contention"]) == ("flaky", 2, True)
    assert "is a barrier missing?" in variant["detail"]


def test_a_run_without_contention_says_so(kassay, driver):
    kassay.write("suite.yaml", SUITE.replace("COUNT", "i32"))
    (variant,) = kassay.run("suite.yaml", *driver, "--set", "threads=32", "--env", "NO_PTX_COMPILER=1", status=0)
    assert variant["notes"][0].startswith("no launch ran under contention")


def test_a_variant_may_move_between_gpus(kassay, driver):
    suite = SUITE.replace("COUNT", "i32").replace("1024, 256]", f"1024, 256], copy: {list(range(40))}")
    kassay.write("suite.yaml", suite)
    variants = kassay.run("suite.yaml", *driver, "--jobs", 4, "--set", "threads=32,64", status=1)
    assert [one["verdict"] for one in variants] == ["pass"] * 40 + ["wrong"] * 40


def one_variant(kassay, driver, *settings, words=(), status):
    kassay.write("suite.yaml", SUITE.replace("COUNT", "i32"))
    environment = [word for setting in settings for word in ("--env", setting)]
    (variant,) = kassay.run("suite.yaml", *driver, *environment, "--set", "threads=32", *words, status=status)
    return variant


def test_blocking_launches_leave_a_note_in_place_of_contention(kassay, driver):
    assert "CUDA_LAUNCH_BLOCKING" in one_variant(kassay, driver, "CUDA_LAUNCH_BLOCKING=1", status=0)["notes"][0]


def test_a_busy_gpu_is_no_finding(kassay, driver):
    assert one_variant(kassay, driver, "FAKE_LAUNCH_ERROR=46", status=3)["verdict"] == "error"


def test_a_binary_for_another_gpu_is_an_error_that_names_both(kassay, driver):
    older = ("FAKE_MAJOR=8", "FAKE_LOAD_ERROR=209")
    variant = one_variant(kassay, driver, *older, words=["--arch", "sm_90a"], status=3)
    assert "the binary is for sm_90a, and the GPU is sm_80" in variant["detail"]
