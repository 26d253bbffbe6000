"""A large torch reference whose runs are made on the GPU. Here torch's CPU tensors stand in for a GPU's."""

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
