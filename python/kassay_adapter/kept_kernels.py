"""Triton's cache, in a folder that outlasts the run. Triton imports this, as `TRITON_CACHE_MANAGER` tells it to.

The folder belongs to one build of the compiler and one environment. Triton's key for a kernel leaves out constants that
it takes from a module, so the variant's settings and all that its code has read join that key.
"""

import hashlib
import os
import sys
from typing import Any

from triton.runtime.cache import FileCacheManager

from . import sources
from .installed import scratch_folder
from .reads import reads


def _may_keep() -> bool:
    is_moved = os.environ.get("TRITON_CACHE_DIR") != scratch_folder("triton")  # as for a compile with a pass left out
    # Inductor looks for its kernels in Triton's own folder, and launches them in another way if they are not there.
    return reads.is_watching and reads.is_whole and not is_moved and "torch._inductor.compile_fx" not in sys.modules


class KeptKernels(FileCacheManager):  # type: ignore[misc,unused-ignore]
    def __init__(self, key: str, override: bool = False, dump: bool = False) -> None:
        self._tritons_key = key
        if not (override or dump) and _may_keep():
            name = hashlib.sha256((key + sources.variant_identity()).encode()).hexdigest()
            key = os.path.join(os.environ["KASSAY_KERNELS"], name)
        super().__init__(key, override, dump)

    def get_file(self, filename: str) -> Any:
        return self._for_launchers().get_file(filename) if filename.endswith(".so") else super().get_file(filename)

    def put(self, data: Any, filename: str, binary: bool = True) -> Any:
        if filename.endswith(".so"):
            return self._for_launchers().put(data, filename, binary)
        return super().put(data, filename, binary)

    def _for_launchers(self) -> Any:
        """Triton's key for these is a hash of their whole C source, so variants can share them."""
        return FileCacheManager(os.path.join(os.environ["KASSAY_KERNELS"], self._tritons_key))

    def has_file(self, filename: str) -> bool:
        """An autotuner's trials can spoil a kernel's args, so they are made again in each run."""
        return not filename.endswith(".autotune.json") and bool(super().has_file(filename))
