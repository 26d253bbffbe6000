"""Runs the kernels of memory.ptx, on torch's current stream."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_uint32
from functools import cache
from typing import Any

import torch

from . import driver

_MOST_SHARED_BYTES = 97  # a CUdevice_attribute
_DYNAMIC_SHARED_BYTES = 8  # a CUfunction_attribute
_BYTES_FOR_ONE_BLOCK = 16 << 10
_MOST_MOVING_BLOCKS = 2048
_LONGEST_HOLD_NANOSECONDS = 20_000_000  # a wrapper that waits for its stream waits this long


class _Kernels:
    def __init__(self) -> None:
        self.release_flag = torch.zeros(1, dtype=torch.int32, device="cuda")
        names = ("move_pieces", "fill_shared", "hold_stream")
        self.move_pieces, self.fill_shared, self.hold_stream = driver.load_kernels("memory.ptx", *names)
        self.shared_bytes = ctypes.c_int()
        device = torch.cuda.current_device()
        driver.call("cuDeviceGetAttribute", ctypes.byref(self.shared_bytes), _MOST_SHARED_BYTES, device)
        driver.call("cuFuncSetAttribute", self.fill_shared, _DYNAMIC_SHARED_BYTES, self.shared_bytes)
        self.late_stream = torch.cuda.Stream()  # torch's streams are non-blocking


@cache
def _kernels_on(device: int) -> _Kernels:
    return _Kernels()


def _kernels() -> _Kernels:
    return _kernels_on(torch.cuda.current_device())


class PieceMover:
    """Copies a placement's pieces between an image and a space, both byte tensors on the GPU."""

    def __init__(self, pieces: list[list[int]], image: Any, space: Any) -> None:
        self._kernel = _kernels().move_pieces
        self._tensors = (torch.tensor(pieces, dtype=torch.int64, device=image.device), image, space)
        largest = max(size for _, _, size in pieces)
        self._grid = (len(pieces), min(largest // _BYTES_FOR_ONE_BLOCK, _MOST_MOVING_BLOCKS // len(pieces)) + 1)

    def __call__(self, back: bool) -> None:
        driver.launch(self._kernel, self._grid, 256, *map(driver.pointer, self._tensors), c_uint32(back))


def fill_shared(word: int) -> None:
    """Leaves `word` all over the shared memory of each multiprocessor."""
    kernels = _kernels()
    grid, size = (driver.multiprocessors(), 1), kernels.shared_bytes
    driver.launch(kernels.fill_shared, grid, 512, c_uint32(word), size, shared_bytes=size.value)


def require_late_stream() -> None:
    driver.require_concurrent_kernels()
    _kernels()


@contextmanager
def on_late_stream() -> Iterator[None]:
    """Within the block, the current stream is one whose work starts after the block, and after the default stream's."""
    kernels = _kernels()
    kernels.release_flag.zero_()
    torch.cuda.synchronize()
    flag = driver.pointer(kernels.release_flag)
    with torch.cuda.stream(kernels.late_stream):
        driver.launch(kernels.hold_stream, (1, 1), 1, flag, c_uint32(_LONGEST_HOLD_NANOSECONDS))
        yield
    with torch.cuda.stream(torch.cuda.default_stream()):
        kernels.release_flag.fill_(1)
    torch.cuda.synchronize()
