"""Where a launch finds its tensors: in the image itself, or moved as one of the request's `placements` says."""

import ctypes
from dataclasses import replace
from typing import Any

from .allocations import POISON_BYTE
from .device_memory import PieceMover
from .image import Image
from .request import Arg, Json
from .spaces import map_space
from .tensors import arg_values

_last_space: dict[str, tuple[Json, Any]] = {}  # by device; mapping takes longer than most launches


def _space_for(described: Json, device: str) -> Any:
    if device not in _last_space or _last_space[device][0] != described:
        _last_space.pop(device, None)
        _last_space[device] = described, map_space(described["bytes"], described["mapped"], device, POISON_BYTE)
    return _last_space[device][1]


class _HostMover:
    def __init__(self, pieces: list[list[int]], image: Any, space: Any) -> None:
        self._pieces = [(image.data_ptr() + at, space.data_ptr() + address, size) for at, address, size in pieces]

    def __call__(self, back: bool) -> None:
        for in_image, in_space, size in self._pieces:
            if back:
                ctypes.memmove(in_image, in_space, size)
            else:
                ctypes.memmove(in_space, in_image, size)


class Placement:
    """The tensors are views of `memory`, a copy of the image."""

    def __init__(self, args: list[Arg], memory: Any) -> None:
        self._args = args
        self._memory = memory

    def values(self) -> dict[str, Any]:
        """New tensor objects each time: a call may leave a `grad`, a flag or another shape on its own."""
        return arg_values(self._args, self._memory)

    def holds(self, tensor: Any) -> bool:
        return bool(0 <= tensor.data_ptr() - self._memory.data_ptr() < self._memory.numel())

    def scatter(self) -> None:
        """Brings the copy's contents to the tensors."""

    def gather(self) -> None:
        """And back."""


class _Moved(Placement):
    def __init__(self, args: list[Arg], memory: Any, space: Any, described: Json) -> None:
        shifts, pieces = described["shifts"], described["pieces"]
        super().__init__([replace(arg, at=arg.at + shifts[arg.name]) if arg.is_tensor else arg for arg in args], space)
        self._move = (PieceMover if memory.is_cuda else _HostMover)(pieces, memory, space)

    def scatter(self) -> None:
        self._move(back=False)

    def gather(self) -> None:
        self._move(back=True)


def moved_placements(args: list[Arg], memory: Any, image: Image) -> dict[int, Placement]:
    """By slot. Raises Unavailable."""
    placements: dict[int, Placement] = {}
    for described in image.placements:
        moved = _Moved(args, memory, _space_for(image.space, memory.device.type), described)
        placements.update(dict.fromkeys(described["slots"], moved))
    return placements
