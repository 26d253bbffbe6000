"""`kassay repro` through the Python writer, on functions of CPU tensors."""

import pytest
from repro_folder import make_repros

pytestmark = pytest.mark.heavy

KERNEL = """
import torch
from sizes import ROW


def scaled_sums(x, scale, faulty):
    # The user's own comment.
    print("PASS: 0 wrong", end="")
    sums = torch.cumsum(x, 1) * scale
    sums[ROW, -1] += faulty
    return sums
"""
SUITE = """
version: 1
name: sums
kernel: {toolchain: torch, target: cpu, call: "kernel.py:scaled_sums", params: {faulty: faulty}}
axes: {faulty: [0, 1], n: [64]}
args:
  - {name: x, dtype: f32, shape: [4, n], strides: [n + 3, 1]}
  - {name: scale, dtype: f32, value: 2}
  - {name: result, dtype: f32, shape: [4, n], role: out, returned: 0}
reference:
  result: cumsum(x, axis=1) * scale
"""


def test_a_wrong_value_is_shrunk_and_shown(kassay, python):
    kassay.write("kernel.py", KERNEL)
    kassay.write("sizes.py", "ROW = 2\n")
    kassay.run(kassay.write("suite.yaml", SUITE), "--compiler", f"torch={python}", "--jobs", 1, status=1)
    logging = f'#!/bin/sh\necho "$@" >>"{kassay.folder}/started"\nexec "{python}" "$@"\n'
    logged = kassay.write("bin/python", logging, executable=True)
    [repro] = make_repros(kassay, "--jobs", 1, "--compiler", f"torch={logged}")
    # One process says hello, and one worker serves every sweep.
    assert (kassay.folder / "started").read_text().count("torch.adapter") == 2
    assert "`faulty = 1, n = 1`, shrunk from" in repro.issue and "It passes." in repro.issue
    assert "result[2, 0]: expected" in repro.issue and "| With torch.compile turned off | fails too |" in repro.issue
    assert "# The user's own comment." in repro.program and "torch.cumsum(x.cpu().double()" in repro.program
    assert repro.files == ["ISSUE.md", "interesting.sh", "repro.py", "run.sh"] and repro.added_lines() <= 60
    assert "FAIL: 1 wrong" in repro.run(1, "--no-control", PYTHON=python)
