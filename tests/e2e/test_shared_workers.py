"""What one kernel's file sets for its whole process must not reach another's verdict."""

import pytest

SUITE = """
name: NAME
kernel: {toolchain: torch, target: cpu, call: "NAME.py:kernel"}
inputs: [normal]
args: [{name: x, dtype: f64, shape: [8]}, {name: y, dtype: f64, shape: [8], role: out, returned: 0}]
reference: REFERENCE
"""
SETTER = """
import os, torch

def kernel(x):
    IN_CALL
    return x * 3
"""
# It loses digits, unless one of the settings below hides that.
BUGGY = """
import os, torch

def kernel(x):
    y = torch.empty(x.shape)
    return x * 3 if os.environ.get("EXACT") else y.copy_(x * 3).double()
"""
LEAKS = {
    "dtype": ("torch.set_default_dtype(torch.float64)", "pass", "{y: 3 * x}"),
    "dtype-preloaded": ("torch.set_default_dtype(torch.float64)", "pass", "{python: 'reference.py:thrice'}"),
    "dtype-in-a-call": ("", "torch.set_default_dtype(torch.float64)", "{y: 3 * x}"),
    "variable": ("os.environ.setdefault('EXACT', '1')", "pass", "{y: 3 * x}"),
    "patch": (
        "torch.empty = lambda shape, **named: torch.zeros(shape, **{'dtype': torch.double, **named})",
        "pass",
        "{y: 3 * x}",
    ),
}


@pytest.mark.heavy
@pytest.mark.parametrize(("at_import", "in_call", "reference"), LEAKS.values(), ids=LEAKS)
def test_a_setting_of_an_earlier_suite_hides_no_bug(kassay, python, at_import, in_call, reference):
    kassay.write("setter.py", SETTER.replace("IN_CALL", in_call) + at_import)
    kassay.write("buggy.py", BUGGY)
    kassay.write("reference.py", "def thrice(x):\n    return 3 * x\n")
    for name in ("setter", "buggy"):
        kassay.write(f"{name}.yaml", SUITE.replace("NAME", name).replace("REFERENCE", reference))
    variants = kassay.run("setter.yaml", "buggy.yaml", f"--compiler=torch={python}", "--jobs=1", status=1)
    assert [variant["verdict"] for variant in variants] == ["pass", "wrong"]
