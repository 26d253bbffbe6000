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
