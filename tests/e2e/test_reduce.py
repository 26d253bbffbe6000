"""Reducing a kernel's source. A wrapper that loses `abs` when it optimises stands in for a compiler with a fault."""

import os
import shutil
import subprocess

import pytest
from kassay.reduce import python_source
from kassay.reduce.search import Candidate, Search
from repro_folder import make_repros

BAD_COMPILER = """
#!/bin/sh
case " $* " in *" -O0 "*) exec c++ "$@" ;; esac
exec c++ -D__builtin_abs= "$@"
"""
SUITE = """
version: 1
kernel: {toolchain: host, source: kernel.cpp, entry: summary}
args:
  - {name: weights, dtype: f32, shape: [8]}
  - {name: x, dtype: i32, shape: [8], min: -100, max: 100}
  - {name: doubled, dtype: f32, shape: [8], role: out}
  - {name: total, dtype: i32, shape: [1], role: out}
reference: {doubled: 2 * weights, total: sum(abs(x))}
"""
HELPERS = """
inline int size_of(int value) { return __builtin_abs(value); }
inline float twice(float value) { return 2 * value; }
"""
KERNEL = """
#include "helpers.h"
extern "C" void summary(const float* weights, const int* x, float* doubled, int* total) {
  // Nothing is wrong with these.
  for (int i = 0; i < 8; ++i) {
    doubled[i] = twice(weights[i]);
  }
  int sum;
  sum = 0;
  for (int i = 0; i < 8; ++i) {
    sum += size_of(x[i]);
  }
  *total = sum;
}
"""


def kernel_of(repro):
    return repro.program.partition("The rest only calls")[0]


def find_lost_abs(kassay):
    kassay.write("helpers.h", HELPERS)
    kassay.write("kernel.cpp", KERNEL)
    bad = kassay.write("bin/bad-c++", BAD_COMPILER, executable=True)
    kassay.run(kassay.write("suite.yaml", SUITE), "--compiler", f"host={bad}", status=1)
    return bad


def test_a_wrong_result_keeps_only_what_it_needs_and_stays_valid(kassay):
    bad = find_lost_abs(kassay)
    [repro] = make_repros(kassay, reduce=True)
    kernel = kernel_of(repro)
    assert "source was reduced" in repro.issue and "__builtin_abs" in kernel
    assert not any(word in kernel for word in ("weights", "doubled", "twice", "size_of", "Nothing"))
    assert "sum = 0" in kernel, "without it the fault would stay, in a kernel that reads an unset variable"
    repro.run(1, CXX=bad)
    repro.run(0)


def test_the_script_for_other_reducers_wants_the_fault_in_a_valid_kernel(kassay):
    bad = find_lost_abs(kassay)
    [repro] = make_repros(kassay, "--budget", 0, reduce=True)
    script = repro.folder / "interesting.sh"
    kernel = subprocess.check_output([script, "--kernel"], text=True)
    environment = {**os.environ, "CXX": str(bad), "GOOD_COMPILER": "c++"}

    def status(old, new):
        assert old in kernel
        folder = kassay.write("elsewhere/kernel.cpp", kernel.replace(old, new)).parent
        return subprocess.run([script], cwd=folder, env=environment).returncode

    assert status("doubled[i] = twice(weights[i]);", "") == 0
    assert status("__builtin_abs(value)", "value < 0 ? -value : value") == 1
    assert status("*total = sum;", "") == 1
    assert status("twice(weights[i])", "weights[i + 1]") == 1


ADAPTER_SUITE = """
version: 1
kernel: {{toolchain: example_adapter.py, source: tiles.c, entry: copy, params: {{TILE: tile}}}}
axes: {{tile: {tiles}}}
args:
  - {{name: x, dtype: i32, shape: [6], min: 1, max: 9}}
  - {{name: y, dtype: i32, shape: [6], role: inout, fill: 0}}
reference: {{y: x}}
"""
TILES = """
static int never_called(int value) { return value; }
void copy(const int* x, int* y) {
  for (int i = 0; i < 6 / TILE * TILE; ++i) y[i] = x[i];
}
"""


@pytest.mark.parametrize(("tiles", "is_reduced"), [("[2, 4]", True), ("[4]", False)], ids=["control", "no-control"])
def test_with_a_users_adapter_the_report_has_the_source(kassay, root, tiles, is_reduced):
    shutil.copy(root / "python/example_adapter.py", kassay.folder)
    kassay.write("tiles.c", TILES)
    kassay.run(kassay.write("suite.yaml", ADAPTER_SUITE.format(tiles=tiles)), status=1)
    [repro] = make_repros(kassay, status=3, reduce=True)
    # `y[i] = TILE` would differ from its control too.
    assert "i < 6 / TILE * TILE; ++i) y[i] = x[i];" in repro.issue
    assert ("never_called" not in repro.issue) == is_reduced
    assert ("not reduced: nothing passes on the same problem" in repro.issue) != is_reduced


def test_without_the_parser_the_source_stays_whole(kassay):
    bad = find_lost_abs(kassay)
    kassay.write("blocked/tree_sitter.py", "raise ImportError")
    kassay.environment["PYTHONPATH"] = str(kassay.folder / "blocked")
    [repro] = make_repros(kassay, reduce=True)
    assert "pip install tree-sitter" in repro.issue and "twice(weights[i])" in kernel_of(repro)
    repro.run(1, CXX=bad)


PYTHON = b"""
import math
from os import getpid, sep

LIMIT = 3

def halved(value, spare):
    half = value / 2
    return half

def kernel(a, b, c):
    total = math.floor(b)
    for i in range(LIMIT):
        copy = a
        if i >= 0:
            total += halved(copy + 0, sep) % c
    return total
"""


@pytest.mark.parametrize("batch", [1, 3, 32])
def test_the_search_reaches_the_same_size_at_any_batch(batch):
    def divides_by_its_arg(candidate):
        def outcome(c):
            try:
                exec(candidate.text, names := {})
                names["kernel"](*({"a": 5, "b": 7, "c": c}[name] for name in candidate.args))
            except Exception as error:
                return type(error)

        return outcome(0) is ZeroDivisionError and outcome(2) is None

    def test(candidates):
        assert 0 < len(candidates) <= batch
        return [divides_by_its_arg(candidate) for candidate in candidates]

    search = Search(python_source, "kernel", True, Candidate(python_source.tidy(PYTHON), ["a", "b", "c"]), test, batch)
    search.run()
    assert divides_by_its_arg(search.best) and search.best.size[0] <= 3 and "b" not in search.best.args
