"""Liger's RMS norm tested the usual way: one random draw, against torch, at a fixed tolerance.

BENCHMARK_JOB names the file that lists the variants.
"""

import importlib
import json
import os
import sys
from pathlib import Path
from typing import Any

import torch

JOB = json.loads(Path(os.environ["BENCHMARK_JOB"]).read_text())
sys.path.insert(0, str(Path(__file__).parents[1] / "suites"))
KERNEL = importlib.import_module("liger_rms_norm").kernel
REFERENCE = importlib.import_module("layers").rms_norm
DTYPES = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32}


def pytest_generate_tests(metafunc: Any) -> None:
    metafunc.parametrize("variant", JOB["variants"])


def test_rms_norm(variant: dict[str, Any]) -> None:
    torch.manual_seed(0)
    x, dy = torch.randn(2, 16, variant["width"], dtype=DTYPES[variant["dtype"]], device="cuda")
    w = torch.randn_like(x[0])
    expected = REFERENCE(x.float(), w.float(), dy.float())
    torch.testing.assert_close([one.float() for one in KERNEL(x, w, dy)], list(expected), rtol=2e-2, atol=2e-1)
