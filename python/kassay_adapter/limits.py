"""What one block may use on each GPU, so that `unsupported` needs no device."""

import json
import re
from functools import cache
from pathlib import Path

from .failure import Failure
from .request import Json, Kernel


@cache
def _table() -> Json:
    """kassay's C++ reads it too."""
    table: Json = json.loads(Path(__file__).with_name("gpu_limits.json").read_bytes())
    return table


def capability(arch: str) -> int:
    """90 for `sm_90a`."""
    found = re.fullmatch(r"sm_(\d+)[af]?", arch)
    if not found:
        raise Failure("error", f"not a CUDA architecture: {arch!r}")
    return int(found.group(1))


def rocm_arch(kernel: Kernel) -> str:
    return kernel.arch if kernel.arch.startswith("gfx") else "gfx942"


def require_fit(kernel: Kernel, shared_bytes: int, threads: int, tensor_memory_columns: int = 0) -> None:
    if kernel.target not in ("cuda", "rocm"):
        return
    arch = rocm_arch(kernel) if kernel.target == "rocm" else f"sm_{capability(kernel.arch)}"
    limits = _table()["architectures"].get(arch, {})
    if threads > (most := _table()["threads_in_block"]):
        raise Failure("unsupported", f"needs {threads} threads in a block, and {arch} has {most}")
    if "shared_kib" in limits and shared_bytes > (most := limits["shared_kib"] * 1024):
        raise Failure("unsupported", f"needs {shared_bytes} bytes of shared memory, and {arch} has {most}")
    if "tensor_memory_columns" in limits and tensor_memory_columns > (most := limits["tensor_memory_columns"]):
        raise Failure("unsupported", f"needs {tensor_memory_columns} columns of tensor memory, and {arch} has {most}")
