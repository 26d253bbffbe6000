import json
import os
import shutil
import subprocess

import pytest
from protocol_client import ADAPTERS, KERNELS


def compare(python, device):
    environment = {**os.environ, "PYTHONPATH": str(ADAPTERS)}
    measured = json.loads(subprocess.check_output([python, KERNELS / "both_ensembles.py", device], env=environment))
    assert len(measured) == 12
    for name, (on_host, in_torch) in measured.items():
        assert in_torch["trace"] == on_host["trace"], name
        assert in_torch["truth"] == on_host["truth"], name
        assert in_torch["errors"] == pytest.approx(on_host["errors"], rel=0.4), name


@pytest.mark.heavy
def test_torchs_tensors_stray_as_far_as_numpys_arrays(dsl_python):
    compare(dsl_python, "cpu")


@pytest.mark.gpu
@pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs an NVIDIA GPU")
def test_so_do_those_on_a_gpu():
    compare(os.environ.get("KASSAY_TEST_PYTHON", "python3"), "cuda")


ROUNDINGS = """
import numpy as np, torch
from kassay.reference.formats import BY_NAME, Format, Rounding

random = np.random.default_rng(0)
wide = random.standard_normal((301, 67)) * 2.0 ** random.integers(-140, 140, (301, 67))
wide[0, :4] = np.inf, -np.inf, np.nan, 0
for to in [*BY_NAME.values(), Format(11, -126, 3e38, truncates=True, flushes=True)]:
    for values in (wide, wide.T, random.uniform(1, 2, 99), np.array(1.3)):
        both = values, torch.from_numpy(values).cuda()
        host, gpu = (Rounding(to, one).apply(one, np.random.default_rng(1)) for one in both)
        np.testing.assert_array_equal(gpu.cpu().numpy(), host)
print("equal")
"""


@pytest.mark.gpu
@pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs an NVIDIA GPU")
def test_the_kernel_that_rounds_gives_numpys_bits():
    command = [os.environ.get("KASSAY_TEST_PYTHON", "python3"), "-c", ROUNDINGS]
    assert subprocess.check_output(command, env={**os.environ, "PYTHONPATH": str(ADAPTERS)}) == b"equal\n"
