"""The Triton GEMM's variants tested the usual way: one random draw, against torch.matmul, at a fixed tolerance.

BENCHMARK_JOB names the file that lists the source and the variants.
"""

import importlib
import json
import os
import sys
from pathlib import Path
from typing import Any

import torch
import triton

JOB = json.loads(Path(os.environ["BENCHMARK_JOB"]).read_text())
sys.path.insert(0, str(Path(JOB["source"]).parent))
GEMM = importlib.import_module(Path(JOB["source"]).stem).gemm
DTYPES = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32}


def pytest_generate_tests(metafunc: Any) -> None:
    metafunc.parametrize("variant", JOB["variants"])


def test_gemm(variant: dict[str, Any]) -> None:
    m, n, k = (variant[axis] for axis in "mnk")
    torch.manual_seed(0)
    a = torch.randn(m, k, dtype=DTYPES[variant["dtype"]], device="cuda")
    b = torch.randn(k, n, dtype=a.dtype, device="cuda")
    c = torch.empty(m, n, dtype=DTYPES[variant["out_dtype"]], device="cuda")
    launch = GEMM[triton.cdiv(m, variant["tile_m"]), triton.cdiv(n, variant["tile_n"])]
    tile = {axis.upper(): variant[axis] for axis in ("tile_m", "tile_n", "tile_k")}
    launch(a, b, c, m, n, k, *a.stride(), *b.stride(), **tile, num_warps=variant["warps"], num_stages=variant["stages"])
    torch.testing.assert_close(c, torch.matmul(a.to(c.dtype), b.to(c.dtype)), rtol=1e-2, atol=1e-2)
