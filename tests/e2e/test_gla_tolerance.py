"""The gradients of gated linear attention are so small that a fixed tolerance accepts a kernel that writes zeros."""

import numpy as np

GRADIENTS = ("dq", "dk", "dv", "dg")


def test_zeros_pass_a_tolerance_of_five_hundredths_but_not_kassay(kassay):
    kassay.write(
        "zeros.cpp",
        """
        extern "C" void backward(void*, void*, void*, void*, void*, float* dq, float* dk, float* dv, float* dg) {
          for (int i = 0; i < 2 * 64 * 2 * 64; ++i) dq[i] = dk[i] = dv[i] = dg[i] = 0;
        }
        """,
    )
    shape = "shape: [2, 64, 2, 64]"
    inputs = [f"{{name: {name}, dtype: bf16, {shape}, value: {name} * 0.1}}" for name in ("q", "k", "v", "do")]
    gate = f"{{name: g, dtype: f32, {shape}, min: -1, max: 0}}"
    outputs = [f"{{name: {name}, dtype: f32, {shape}, role: out}}" for name in GRADIENTS]
    references = [f'{name}: "gla_{name}(q, k, v, g, do)"' for name in GRADIENTS]
    kassay.write(
        "suite.yaml",
        f"""
        kernel: {{toolchain: host, source: zeros.cpp, entry: backward}}
        args: [{", ".join([*inputs, gate, *outputs])}]
        precision: {{intermediate: bf16}}
        reference: {{{", ".join(references)}}}
        """,
    )
    (variant,) = kassay.run("suite.yaml", "--inputs", "normal", "--dump", status=1)
    assert variant["verdict"] == "wrong"
    for name in GRADIENTS:
        reference = np.load(kassay.folder / "out" / variant["artifacts"] / f"reference.{name}.npy")
        assert 0 < np.abs(reference).max() < 0.05
