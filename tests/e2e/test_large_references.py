"""References that take long, or need much memory."""

import subprocess
import sys

import pytest
from host_suite import verdicts, write_suite

ROWS = {"dtype": "f32", "shape": [256, 4]}
ATTENTION = {
    "args": [{"name": "x", **ROWS}, {"name": "y", **ROWS, "role": "out"}],
    "reference": {"y": "softmax(x @ x.T / 4) @ x"},
    "inputs": ["normal"],
}
SIDE = 1536
SQUARE = {"dtype": "f32", "shape": [SIDE, SIDE]}
CUBES = f"""
for (long i = 0; i < {SIDE} * {SIDE}; ++i) y[i] = x[i] * x[i] * x[i];
if (mode == 1) y[{SIDE} * {SIDE} - 1] *= 1.01f;
"""
PEAK = """
import resource, subprocess, sys

assert subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode in (0, 1)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""
SLOW = """
import time

time.sleep(11)


def reference(x):
    return 3 * x
"""


def test_an_intermediate_that_is_beyond_the_memory_is_announced(kassay):
    write_suite(kassay, "", **ATTENTION)
    printed = kassay("run", "suite.yaml", "--memory=1MB", status=1).stdout
    assert printed.index("more than --memory allows") < printed.index("wrong")
    assert "--memory" not in kassay("run", "suite.yaml", "--memory=200MB", status=1).stdout


def write_cubes(kassay, y=(), **keys):
    args = [
        {"name": "x", **SQUARE},
        {"name": "y", **SQUARE, "role": "out", **dict(y)},
        {"name": "mode", "dtype": "i32"},
    ]
    keys = {"axes": {"mode": [0, 1]}, "args": args, "reference": {"square": "x * x", "y": "square * x"}, **keys}
    write_suite(kassay, CUBES, parameters="float* x, float* y, int mode", **keys)


def peak_megabytes(kassay, *arguments):
    command = [sys.executable, "-c", PEAK, kassay.program, "run", *arguments]
    return int(subprocess.check_output(command, cwd=kassay.folder, env=kassay.environment))


@pytest.mark.parametrize(
    "reference", [{"y": "x * x * x"}, {"python": "cubes.py:cubes"}], ids=["expression", "function"]
)
def test_kinds_that_wait_on_disk_give_the_same_results(kassay, reference):
    kassay.write("cubes.py", "def cubes(x):\n    return x * x * x\n")
    write_cubes(kassay, reference=reference, inputs=["exact"])
    options = ("suite.yaml", f"--compiler=python={sys.executable}")
    in_memory, on_disk = (kassay.run(*options, f"--memory={size}", status=1) for size in ("8GB", "100MB"))
    assert verdicts(on_disk) == ["pass", "wrong"]
    assert "--memory left no room" in str(on_disk[1]["notes"]) and "--memory" not in str(in_memory)
    for key in ("signature", "output_hash", "smallest_error"):
        assert [variant.get(key) for variant in on_disk] == [variant.get(key) for variant in in_memory]


def test_many_kinds_and_a_finding_stay_within_the_memory(kassay):
    write_cubes(kassay)
    limited, free = (peak_megabytes(kassay, "suite.yaml", f"--memory={size}") for size in ("240MB", "8GB"))
    assert limited < 240 < free / 2


def test_the_scores_of_an_attention_stay_within_the_memory(kassay, root):
    arguments = (root / "benchmarks/suites/attention.yaml", "--inputs=normal,exact", "--memory=200MB")
    assert peak_megabytes(kassay, *arguments) < 200


def test_a_mask_may_name_an_intermediate_that_is_cut_into_blocks(kassay):
    write_cubes(kassay, y={"defined": f"(square >= 0) & (arange({SIDE}) < {SIDE - 1})"}, inputs=["exact"])
    assert verdicts(kassay.run("suite.yaml", status=0)) == ["pass", "pass"]


def test_a_slow_reference_shows_its_progress(kassay):
    kassay.write("slow.py", SLOW)
    write_suite(kassay, reference={"python": "slow.py:reference"}, inputs=["exact", "normal"])
    printed = kassay("run", "suite.yaml", "--jobs=1", f"--compiler=python={sys.executable}", status=0).stdout
    assert "tiny: the reference is ready for 0 of 2 kinds of input" in printed


def test_a_function_is_said_to_be_beyond_the_limit_of_memory(kassay):
    kassay.write("reference.py", "def reference(x):\n    return x\n")
    write_suite(kassay, "", **{**ATTENTION, "reference": {"python": "reference.py:reference"}})
    assert "cannot limit" in kassay("run", "suite.yaml", "--memory=1GB", status=1).stdout
    assert "cannot limit" not in kassay("run", "suite.yaml", status=1).stdout
