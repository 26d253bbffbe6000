"""Large references that the GPU helps with. Where a test needs none, torch's CPU tensors stand in for a GPU's."""

import re

import pytest

# An adapter of the user's own may have any target, so kassay offers its references the GPU.
ADAPTER = """
from kassay.toolchains.torch.adapter import FunctionAdapter
from kassay_adapter import serve

class OnCpu(FunctionAdapter):
    def hello(self):
        return {**super().hello(), "targets": {"cpu": "run"}}

serve(OnCpu())
"""
KERNEL = """
def kernel(x, gain):
    y = x / x.square().sum(-1, keepdim=True).sqrt()
    y[700] *= gain
    return y
"""
REFERENCE = """
import torch
from kassay.reference import on_gpu, torch_tape

on_gpu.DEVICE = "cpu"
on_gpu.is_available = lambda: True
torch_tape.stays_in_torch = lambda tensor: True

def reference(x: torch.Tensor):
    y = x / x.square().sum(-1, keepdim=True).sqrt()
    is_on_gpu = "DeviceContext" in str(torch.overrides._get_current_function_mode_stack())
    if is_on_gpu:
        y[700] *= GAIN_ON_GPU
    return y
"""
SUITE = """
kernel: {toolchain: on_cpu.py, call: "kernel.py:kernel", params: {gain: gain}}
axes: {gain: [1.0, 1.001]}
inputs: [normal]
args:
  - {name: x, dtype: f32, shape: [1024, 1024]}
  - {name: y, dtype: f32, shape: [1024, 1024], role: out, returned: 0}
reference: {python: "reference.py:reference"}
"""


@pytest.mark.heavy
@pytest.mark.parametrize("gain_on_gpu", [1.0, 1.001], ids=["sound", "with-the-kernels-fault"])
def test_the_host_has_the_last_word(kassay, python, gain_on_gpu):
    kassay.write("on_cpu.py", ADAPTER)
    kassay.write("kernel.py", KERNEL)
    kassay.write("reference.py", REFERENCE.replace("GAIN_ON_GPU", str(gain_on_gpu)))
    kassay.write("suite.yaml", SUITE)
    right, wrong = kassay.run("suite.yaml", f"--compiler=on_cpu={python}", status=1)
    assert (right["verdict"], wrong["verdict"]) == ("pass", "wrong")
    assert ("are not the host's" in str(right.get("notes"))) == (gain_on_gpu != 1)


BIASED = """
def kernel(x, gain):
    y = x.float() / x.float().square().sum(-1, keepdim=True).sqrt()
    y[700] *= gain
    return y.bfloat16()
"""


@pytest.mark.heavy
def test_runs_that_are_summed_there_give_the_limits_that_the_host_would(kassay, python):
    kassay.write("on_cpu.py", ADAPTER)
    kassay.write("kernel.py", BIASED)
    kassay.write("suite.yaml", SUITE.replace("f32", "bf16").replace("1.001", "1.013"))
    seen = []
    for available in ("True", "False"):
        reference = REFERENCE.replace("GAIN_ON_GPU", "1").replace("lambda: True", f"lambda: {available}")
        kassay.write("reference.py", reference)
        right, wrong = kassay.run("suite.yaml", f"--compiler=on_cpu={python}", status=1)
        assert right["verdict"] == "pass"
        limit = re.search(r"row 700 is 1.3% too large, where rounding explains (.*?)%", wrong["detail"])
        seen.append([right["outputs"]["y"]["smallest_error"], float(limit[1])])
    assert seen[0] == pytest.approx(seen[1], rel=0.1)


PRODUCT = """
def kernel(a, b, gain):
    c = (a.double() @ b.double()).float()
    c[1, -1, -1] *= gain
    return c
"""
PRODUCT_SUITE = """
kernel: {toolchain: torch, call: "kernel.py:kernel", params: {gain: gain}}
axes: {gain: [1.0, 2.0]}
inputs: [exact, normal]
args:
  - {name: a, dtype: bf16, shape: [2, 2077, 2051]}
  - {name: b, dtype: bf16, shape: [2, 2051, 2101]}
  - {name: c, dtype: f32, shape: [2, 2077, 2101], role: out, returned: 0}
reference: {c: a @ b}
"""


@pytest.mark.gpu
def test_a_large_product_is_made_there_and_its_finding_stands_on_the_host(kassay):
    kassay.write("kernel.py", PRODUCT)
    kassay.write("suite.yaml", PRODUCT_SUITE)
    right, wrong = kassay.run("suite.yaml", status=1)
    assert (right["verdict"], wrong["verdict"]) == ("pass", "wrong")
    assert "on the GPU" not in str(right.get("notes"))
