"""Runs contention.ptx beside a launch on torch's current stream."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import torch

_THREADS = 512
_MOST_CYCLES = 1 << 23  # a few milliseconds, since Python is slow to reach its launch
_SHARED_MEMORY_CARVEOUT = 9  # a CUfunction_attribute


class NoContention(Exception):
    """Why there can be none. Launches can go on without."""


class _Kernels:
    def __init__(self) -> None:
        self._driver = ctypes.CDLL("libcuda.so.1")
        module = ctypes.c_void_p()
        self._call("cuModuleLoadData", ctypes.byref(module), Path(__file__).with_suffix(".ptx").read_bytes())
        self.contend, self.await_contention = ctypes.c_void_p(), ctypes.c_void_p()
        self._call("cuModuleGetFunction", ctypes.byref(self.contend), module, b"contend")
        self._call("cuModuleGetFunction", ctypes.byref(self.await_contention), module, b"await_contention")
        # Kernels share a multiprocessor only if it is already set up for the shared memory that each needs.
        self._call("cuFuncSetAttribute", self.contend, _SHARED_MEMORY_CARVEOUT, 100)
        self.side_stream = torch.cuda.Stream()

    def launch(self, kernel: ctypes.c_void_p, size: tuple[int, int], stream: Any, state: Any, number: int) -> None:
        values = (ctypes.c_uint64(state.data_ptr()), ctypes.c_uint32(number))
        addresses = (ctypes.c_void_p * 2)(*map(ctypes.addressof, values))
        handle = ctypes.c_void_p(stream.cuda_stream)
        self._call("cuLaunchKernel", kernel, size[0], 1, 1, size[1], 1, 1, 0, handle, addresses, None)

    def _call(self, name: str, *arguments: object) -> None:
        if code := getattr(self._driver, name)(*arguments):
            raise NoContention(f"{name} gave CUDA error {code}")


@cache
def _kernels() -> _Kernels:
    return _Kernels()


@contextmanager
def contention() -> Iterator[None]:
    """Raises NoContention before the block is entered, if at all."""
    if os.environ.get("CUDA_LAUNCH_BLOCKING", "0") not in ("", "0"):
        raise NoContention("CUDA_LAUNCH_BLOCKING is set, so no two kernels run at once")
    state = torch.zeros(3, dtype=torch.int32, device="cuda")
    kernels = _kernels()
    blocks = torch.cuda.get_device_properties(state.device).multi_processor_count
    torch.cuda.synchronize()
    kernels.launch(kernels.contend, (blocks, _THREADS), kernels.side_stream, state, _MOST_CYCLES)
    kernels.launch(kernels.await_contention, (1, 1), torch.cuda.current_stream(), state, blocks)
    yield
    state[1:2].fill_(1)
    torch.cuda.synchronize()
