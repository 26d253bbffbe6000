"""The comparisons that kernel tests use today, applied to the arrays that `kassay run --dump-all` wrote.

Doubts go the peers' way: they get kassay's poisoned outputs and padding, and a crash counts as found.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from driver import BenchmarkError, Json
from numpy.typing import NDArray

PEERS = ("allclose", "assert_close")

# For each float dtype: its NumPy type, and the rtol and atol that torch.testing.assert_close documents for it.
FLOATS: dict[str, tuple[Any, float, float]] = {
    "f16": (np.float16, 1e-3, 1e-5),
    "bf16": (ml_dtypes.bfloat16, 1.6e-2, 1e-5),
    "f32": (np.float32, 1.3e-6, 1e-5),
    "f64": (np.float64, 1e-7, 1e-7),
}


def rejecting_peers(output: NDArray[Any], reference: NDArray[Any], dtype: str) -> set[str]:
    rtol = atol = 0.0
    with np.errstate(all="ignore"):
        if dtype in FLOATS:
            storage, rtol, atol = FLOATS[dtype]
            reference = reference.astype(storage)
        actual, expected = output.astype(np.float64), reference.astype(np.float64)
        accepts = {
            "allclose": np.allclose(actual, expected, rtol=1e-2, atol=1e-2),
            "assert_close": np.allclose(actual, expected, rtol=rtol, atol=atol),
        }
    return {peer for peer in PEERS if not accepts[peer]}


def judge_variant(run: Path, variant: Json, suite: Json) -> set[str]:
    """The peers that would fail this variant."""
    if variant["verdict"] in ("crash", "timeout"):
        return set(PEERS)
    if not variant.get("artifacts"):
        raise BenchmarkError(f"{variant['id']} is {variant['verdict']} and left no arrays")
    rejecting: set[str] = set()
    for arg in suite["args"]:
        if arg.get("role") in ("out", "inout"):
            folder = run / variant["artifacts"]
            output, reference = (np.load(folder / f"{kind}.{arg['name']}.npy") for kind in ("output", "reference"))
            if arg.get("compare") == "unordered":
                output, reference = np.sort(output, axis=None), np.sort(reference, axis=None)
            rejecting |= rejecting_peers(output, reference, variant["params"].get(arg["dtype"], arg["dtype"]))
    return rejecting
