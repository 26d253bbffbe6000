"""What a run says of a reference that takes long, or needs much memory."""

import sys

from host_suite import write_suite

ROWS = {"dtype": "f32", "shape": [256, 4]}
ATTENTION = {
    "args": [{"name": "x", **ROWS}, {"name": "y", **ROWS, "role": "out"}],
    "reference": {"y": "softmax(x @ x.T / 4) @ x"},
    "inputs": ["normal"],
}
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


def test_a_slow_reference_shows_its_progress(kassay):
    kassay.write("slow.py", SLOW)
    write_suite(kassay, reference={"python": "slow.py:reference"}, inputs=["exact", "normal"])
    printed = kassay("run", "suite.yaml", "--jobs=1", f"--compiler=python={sys.executable}", status=0).stdout
    assert "tiny: the reference is ready for 0 of 2 kinds of input" in printed
