"""What `--time` and `must_see` add to a verdict."""

import pytest
from host_suite import TRIPLE, X, Y, verdicts, write_suite

LATE = "static int launches = 0; if (++launches > 100) {{ {} }}"


@pytest.mark.parametrize(
    "fault, verdict", [("__builtin_trap();", "crash"), ("for (volatile int stay = 1; stay;) {}", "timeout")]
)
def test_a_fault_while_timing_is_a_finding(kassay, fault, verdict):
    write_suite(kassay, TRIPLE + LATE.format(fault))
    assert verdicts(kassay.run("suite.yaml", status=0)) == ["pass"]
    [variant] = kassay.run("suite.yaml", "--time", "--timeout", 2, status=1)
    assert variant["verdict"] == verdict and "being timed" in variant["detail"]


def test_timing_does_not_blame_a_kernel_whose_buffers_it_failed_to_restore(kassay):
    counter = {"name": "count", "dtype": "i32", "shape": [1], "role": "scratch", "fill": 0}
    keys = {"parameters": "float* x, float* y, int* count", "args": [X, Y, counter]}
    write_suite(kassay, TRIPLE + "if (++*count > 5) __builtin_trap();", **keys)
    [variant] = kassay.run("suite.yaml", "--time", status=0)
    assert "not timed" in variant["notes"][0]
    write_suite(kassay, TRIPLE + LATE.format("__builtin_trap();"), **keys)
    assert verdicts(kassay.run("suite.yaml", "--time", status=1)) == ["crash"]


def test_a_pass_that_would_miss_must_see_is_inconclusive(kassay):
    write_suite(kassay, must_see=1e-12)
    [variant] = kassay.run("suite.yaml", status=3)
    assert variant["verdict"] == "inconclusive" and "must_see is 1e-12" in variant["detail"]
    assert verdicts(kassay.run("suite.yaml", "--must-see", 0.02, status=0)) == ["pass"]


@pytest.mark.parametrize("size", ["2%", 0, -1, 5, "nan"])
def test_must_see_is_a_fraction(kassay, size):
    write_suite(kassay)
    assert "must-see" in kassay("run", "suite.yaml", f"--must-see={size}", status=2).stdout
    write_suite(kassay, must_see=size)
    assert "such as 0.02" in kassay("list", "suite.yaml", status=2).stdout
