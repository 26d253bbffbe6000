"""What one block may use on each GPU, so that `unsupported` needs no device."""

import re

from .failure import Failure
from .request import Kernel

_KIB = 1024
_MOST_THREADS = 1024
_SHARED_KIB = {
    **dict.fromkeys(("sm_75", "gfx90a", "gfx942", "gfx1100"), 64),
    **dict.fromkeys(("sm_70", "sm_72"), 96),
    **dict.fromkeys(("sm_86", "sm_89", "sm_120", "sm_121"), 99),
    "gfx950": 160,
    **dict.fromkeys(("sm_80", "sm_87"), 163),
    **dict.fromkeys(("sm_90", "sm_100", "sm_101", "sm_103", "sm_110"), 227),
}


def capability(arch: str) -> int:
    """90 for `sm_90a`."""
    found = re.fullmatch(r"sm_(\d+)[af]?", arch)
    if not found:
        raise Failure("error", f"not a CUDA architecture: {arch!r}")
    return int(found.group(1))


def rocm_arch(kernel: Kernel) -> str:
    return kernel.arch if kernel.arch.startswith("gfx") else "gfx942"


def require_fit(kernel: Kernel, shared_bytes: int, threads: int) -> None:
    if kernel.target not in ("cuda", "rocm"):
        return
    arch = rocm_arch(kernel) if kernel.target == "rocm" else f"sm_{capability(kernel.arch)}"
    if threads > _MOST_THREADS:
        raise Failure("unsupported", f"needs {threads} threads in a block, and {arch} has {_MOST_THREADS}")
    if arch in _SHARED_KIB and shared_bytes > (most := _SHARED_KIB[arch] * _KIB):
        raise Failure("unsupported", f"needs {shared_bytes} bytes of shared memory, and {arch} has {most}")
