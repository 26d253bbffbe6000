"""The Helion GEMM's configs tested the usual way: one random draw, against torch.matmul, at a fixed tolerance.

BENCHMARK_JOB names the file that lists the source and the variants.
"""

import functools
import importlib
import json
import os
import sys
from pathlib import Path
from typing import Any

import helion
import torch

JOB = json.loads(Path(os.environ["BENCHMARK_JOB"]).read_text())
sys.path.insert(0, str(Path(JOB["source"]).parent))
GEMM = importlib.import_module(Path(JOB["source"]).stem).gemm
DTYPES = {"f16": torch.float16, "bf16": torch.bfloat16}


def pytest_generate_tests(metafunc: Any) -> None:
    metafunc.parametrize("variant", JOB["variants"])


@functools.cache
def operands(dtype: str, m: int, n: int, k: int) -> list[torch.Tensor]:
    torch.manual_seed(0)
    return [torch.randn(shape, dtype=DTYPES[dtype], device="cuda") for shape in ((m, k), (k, n))]


def test_gemm(variant: dict[str, Any]) -> None:
    a, b = operands(*(variant[axis] for axis in ("dtype", "m", "n", "k")))
    tile = [variant[axis] for axis in ("tile_m", "tile_n", "tile_k")]
    config = helion.Config(block_sizes=tile, num_warps=variant["warps"], num_stages=variant["stages"])
    torch.testing.assert_close(GEMM.bind((a, b)).compile_config(config)(a, b), a @ b, rtol=2e-2, atol=1e-1)
