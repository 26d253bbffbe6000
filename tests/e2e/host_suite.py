"""Tiny host kernels and their suites. They include no headers, so they compile in a few hundredths of a second."""

import json
import time

ROWS, COLUMNS = 8, 16
X = {"name": "x", "dtype": "f32", "shape": [ROWS, COLUMNS]}
Y = {"name": "y", "dtype": "f32", "shape": [ROWS, COLUMNS], "role": "out"}
MODE = {"name": "mode", "dtype": "i32"}
TRIPLE = "for (int i = 0; i < 128; ++i) y[i] = 3 * x[i];"


def write_suite(kassay, body=TRIPLE, *, parameters="float* x, float* y", preamble="", kernel=(), **keys):
    """Writes kernel.cpp and suite.yaml, for `y = 3 * x` unless `keys` say otherwise."""
    kassay.write("kernel.cpp", f'{preamble}\nextern "C" void kernel({parameters}) {{\n{body}\n}}\n')
    suite = {
        "version": 1,
        "name": "tiny",
        "kernel": {"toolchain": "host", "source": "kernel.cpp", "entry": "kernel", **dict(kernel)},
        "args": [X, Y],
        "reference": {"y": "3 * x"},
        **keys,
    }
    return kassay.write("suite.yaml", json.dumps(suite, indent=1))


def write_modes(kassay, faults, preamble=""):
    """One binary, whose variant `mode=N` computes the right answer and then runs the Nth of `faults`."""
    cases = "\n".join(f"if (mode == {mode}) {{ {fault} }}" for mode, fault in enumerate(faults))
    return write_suite(
        kassay,
        f"{TRIPLE}\n{cases}",
        parameters="float* x, float* y, int mode",
        preamble=preamble,
        axes={"mode": list(range(len(faults)))},
        args=[X, Y, MODE],
    )


def write_builds(kassay, count, body=TRIPLE, **keys):
    """`count` binaries, which differ in the macro BUILD."""
    return write_suite(kassay, body, kernel={"params": {"BUILD": "build"}}, axes={"build": list(range(count))}, **keys)


def write_wrapper(kassay, before="", flags=""):
    """A compiler that runs the shell commands `before`, then c++. Returns the option that chooses it."""
    path = kassay.write("wrapper", f'#!/bin/sh\n{before}\nexec c++ {flags} "$@"\n', executable=True)
    return f"--compiler=host={path}"


def verdicts(variants):
    return [variant["verdict"] for variant in variants]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
