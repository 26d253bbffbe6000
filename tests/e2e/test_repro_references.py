"""`kassay repro` for what a function reference, several outputs and `accept` can find."""

import pytest
from repro_folder import make_repros

KERNEL = """
extern "C" void scale(const float* x, float* y, float* z) {{
  for (int i = 0; i < 8 * 256; ++i) {{
    y[i] = z[i] = 2 * x[i];
    if (FAULTY) {{ {fault} }}
  }}
}}
"""
SUITE = """
version: 1
name: scale
kernel: {{toolchain: host, source: scale.cpp, entry: scale, params: {{FAULTY: faulty}}}}
axes: {{faulty: [0, 1]}}
args:
  - {{name: x, dtype: f32, shape: [8, 256]}}
  - {{name: y, dtype: f32, shape: [8, 256], role: out{y}}}
  - {{name: z, dtype: f32, shape: [8, 256], role: out}}
reference: {{y: 2 * x, z: 2 * x}}
"""
BIASED_CPP = """
#include <cmath>
extern "C" void gate(const T* x, T* y) {
  for (int i = 0; i < 8 * 256; ++i) {
    const float value = x[i];
    y[i] = T(value * std::tanh(value) * (FAULTY && i / 256 == 3 ? 1.008f : 1));
  }
}
"""
BIASED_TORCH = """
def gate(x, FAULTY):
    y = x.float() * x.float().tanh()
    y[3] *= 1 + 0.008 * FAULTY
    return y.to(x.dtype)
"""
BIASED_SUITE = """
version: 1
name: gate
kernel: {kernel}
axes: {{faulty: [0, 1], dtype: [bf16]}}
args:
  - {{name: x, dtype: bf16, shape: [8, 256]}}
  - {{name: y, dtype: bf16, shape: [8, 256], role: out{y}}}
reference: {{python: reference.py:gate}}
inputs: [normal]
"""


def sweep(kassay, fault, *words, y=""):
    kassay.write("scale.cpp", KERNEL.format(fault=fault))
    return kassay.run(kassay.write("scale.yaml", SUITE.format(y=y)), *words, status=1)


def test_each_wrong_output_gets_a_repro(kassay):
    sweep(kassay, "if (i == 1) y[i] += 1; if (i == 2) z[i] += 1;")
    y, z = make_repros(kassay, "--budget", 20)
    assert "y[1]: expected" in y.run(1, "--no-control") and "z[2]: expected" in z.run(1, "--no-control")
    assert "It passes." in z.issue and "Nothing was shrunk" not in z.issue


def test_what_only_accept_can_judge_is_never_said_to_be_gone(kassay):
    kassay.write("accept.py", "def doubled(x, y):\n    return y == 2 * x\n")
    sweep(kassay, "y[i] += 1;", y=", accept: {python: accept.py:doubled}")
    [repro] = make_repros(kassay, "--budget", 0, status=3)
    assert repro.issue.splitlines()[2].startswith("> **Not run:**") and "`accept` function" in repro.run(2)


def repro_of_bias(kassay, kernel, *words, y=""):
    kassay.write("reference.py", "import numpy as np\ndef gate(x):\n    return x * np.tanh(x)\n")
    variants = kassay.run(kassay.write("gate.yaml", BIASED_SUITE.format(kernel=kernel, y=y)), *words, status=1)
    assert "each element alone is within its bound" in variants[1]["detail"]
    [repro] = make_repros(kassay, "--budget", 0)
    assert "It passes." in repro.issue and "checks weighted sums" in repro.issue
    return repro


def test_a_biased_row_whose_elements_all_pass(kassay):
    kassay.write("gate.cpp", BIASED_CPP)
    repro = repro_of_bias(
        kassay, "{toolchain: host, source: gate.cpp, entry: gate, params: {FAULTY: faulty, T: dtype}}"
    )
    output = repro.run(1, "--no-control")
    assert "weighted sum of y's row[3]: expected" in output and "FAIL: 1 wrong" in output


@pytest.mark.heavy
def test_a_biased_row_in_a_python_program(kassay, python):
    kassay.write("gate.py", BIASED_TORCH)
    kernel = '{toolchain: torch, target: cpu, call: "gate.py:gate", params: {FAULTY: faulty}}'
    repro = repro_of_bias(kassay, kernel, "--compiler", f"torch={python}", "--jobs", 1, y=", returned: 0")
    assert "weighted sum of y's row[3]: expected" in repro.issue and "FAIL: 1 wrong" in repro.issue
