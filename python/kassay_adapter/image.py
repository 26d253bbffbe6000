"""The file through which kassay and an adapter share memory."""

import mmap

from .request import Json

ALIGNMENT = 256


def map_file(path: str, length: int, at_once: bool = False) -> memoryview:
    """The file's first bytes, writable. They stay mapped for as long as any view of them lives.

    `at_once` is for memory that will all be touched, since one call costs less than a fault for each page.
    """
    if length == 0:
        return memoryview(bytearray())
    with open(path, "r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), length, mmap.MAP_SHARED | (mmap.MAP_POPULATE if at_once else 0)))


class Image:
    """The memory of a `launch`: the state before any launch, then one slot for the result of each."""

    def __init__(self, memory: Json) -> None:
        self.size: int = memory["image_bytes"]
        self.contended: list[int] = memory.get("contended", [])
        self.late: list[int] = memory.get("late", [])
        self.shared_fill: int | None = memory.get("shared_fill")
        self.sparse: bool = memory.get("sparse", False)
        self.space: Json = memory.get("space", {})
        self.placements: list[Json] = memory.get("placements", [])
        slots = memory.get("launches", 0) + 1
        whole = map_file(memory["path"], slots * self.size, at_once=True)
        self.initial, *self.results = (whole[slot * self.size : (slot + 1) * self.size] for slot in range(slots))
