"""Runs contention.ptx beside a launch on torch's current stream."""

from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_uint32
from functools import cache

import torch

from . import driver

_THREADS = 512
_MOST_CYCLES = 1 << 23  # a few milliseconds, since Python is slow to reach its launch
_SHARED_MEMORY_CARVEOUT = 9  # a CUfunction_attribute


class _Kernels:
    def __init__(self) -> None:
        self.state = torch.zeros(3, dtype=torch.int32, device="cuda")
        self.contend, self.await_contention = driver.load_kernels("contention.ptx", "contend", "await_contention")
        # Kernels share a multiprocessor only if it is already set up for the shared memory that each needs.
        driver.call("cuFuncSetAttribute", self.contend, _SHARED_MEMORY_CARVEOUT, 100)
        self.side_stream = torch.cuda.Stream()


@cache
def _kernels_on(device: int) -> _Kernels:
    return _Kernels()


def _kernels() -> _Kernels:
    return _kernels_on(torch.cuda.current_device())


@contextmanager
def contention() -> Iterator[None]:
    """Raises Unavailable before the block is entered, if at all."""
    driver.require_concurrent_kernels()
    kernels = _kernels()
    state, blocks = driver.pointer(kernels.state), driver.multiprocessors()
    torch.cuda.synchronize()
    with torch.cuda.stream(kernels.side_stream):
        driver.launch(kernels.contend, (blocks, 1), _THREADS, state, c_uint32(_MOST_CYCLES))
    driver.launch(kernels.await_contention, (1, 1), 1, state, c_uint32(blocks))
    try:
        yield
    finally:
        kernels.state[1:2].fill_(1)
        torch.cuda.synchronize()
        kernels.state.zero_()
