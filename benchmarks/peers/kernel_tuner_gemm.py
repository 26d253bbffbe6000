"""Verifies the CUDA-core GEMM's variants with Kernel Tuner's `answer=`. Usage: kernel_tuner_gemm.py JOB BACKEND

It is set up to be as quick as it can be: one timing iteration, no torch, and the same source for every size, so that
the back end can reuse a binary.
"""

from __future__ import annotations

import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

TUNED = ("threads", "tile_m", "tile_n", "tile_k")
# For each dtype: the NumPy type, the CUDA type, its header, and an absolute tolerance that the correct kernel meets.
DTYPES: dict[str, tuple[Any, str, str, float]] = {
    "f32": (np.float32, "float", "", 1e-3),
    "f16": (np.float16, "__half", "#include <cuda_fp16.h>\n", 1e-1),
}


def verify(source: str, backend: str, variants: list[dict[str, Any]]) -> int:
    """Runs variants that share a dtype and a size, and returns how many were checked."""
    from kernel_tuner import tune_kernel

    m, n, k = (variants[0][axis] for axis in "mnk")
    dtype, cuda_type, header, atol = DTYPES[variants[0]["dtype"]]
    random = np.random.default_rng(0)
    a, b = (random.standard_normal(shape).astype(dtype) for shape in ((m, k + 3), (k, n)))
    answer = (a[:, :k].astype(np.float64) @ b.astype(np.float64)).astype(dtype)
    results, _ = tune_kernel(
        "gemm_simt",
        header + source,
        (m, n),
        [a, b, np.zeros((m, n), dtype), *map(np.int32, (m, n, k, k + 3))],
        {axis: sorted({variant[axis] for variant in variants}) for axis in TUNED},
        grid_div_x=["tile_m"],
        grid_div_y=["tile_n"],
        block_size_names=["threads"],
        defines={"DTYPE": cuda_type, **{axis.upper(): axis for axis in TUNED}},
        compiler_options=["-std=c++17"],
        answer=[None, None, answer, None, None, None, None],
        atol=atol,
        lang=backend,
        iterations=1,
        quiet=True,
    )
    return sum("__error__" not in result for result in results)


def main() -> None:
    # Kernel Tuner imports torch where it is installed, which takes seconds and is not needed here.
    sys.modules["torch"] = None  # type: ignore[assignment]
    job = json.loads(Path(sys.argv[1]).read_text())
    problems = defaultdict(list)
    for variant in job["variants"]:
        problems[tuple(variant[axis] for axis in ("dtype", "m", "n", "k"))].append(variant)
    checked = sum(verify(Path(job["source"]).read_text(), sys.argv[2], variants) for variants in problems.values())
    if checked != len(job["variants"]):
        sys.exit(f"Kernel Tuner checked {checked} variants, not {len(job['variants'])}")


if __name__ == "__main__":
    main()
