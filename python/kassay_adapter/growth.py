"""Says when a worker has served long enough. Compilers keep every kernel that they have made, and give none back."""

import mmap
from pathlib import Path

_MOST_VARIANTS = 2000  # for what resident memory does not show, such as modules on the GPU
_MOST_GROWTH_BYTES = 2 << 30


def _private_bytes() -> int:
    """Leaves out mapped files, and so the images, which come and go."""
    _, resident, shared, *_ = Path("/proc/self/statm").read_bytes().split()
    return (int(resident) - int(shared)) * mmap.PAGESIZE


class Growth:
    def __init__(self) -> None:
        self._variants = 0
        self._bytes_after_first = 0

    def count_variant(self) -> None:
        self._variants += 1

    def is_too_much(self) -> bool:
        now = _private_bytes()
        self._bytes_after_first = self._bytes_after_first or now
        return self._variants >= _MOST_VARIANTS or now - self._bytes_after_first > _MOST_GROWTH_BYTES
