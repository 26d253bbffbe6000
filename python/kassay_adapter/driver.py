"""The CUDA driver through ctypes, in the context that torch has made current."""

import ctypes
import os
from functools import cache
from pathlib import Path
from typing import Any

import torch


class Unavailable(Exception):
    """Why a launch cannot have something that was asked for it. It can go on without."""


@cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def call(name: str, *arguments: object) -> None:
    if code := getattr(_library(), name)(*arguments):
        raise Unavailable(f"{name} gave CUDA error {code}")


def load_kernels(file: str, *names: str) -> list[ctypes.c_void_p]:
    """From a PTX file of this package."""
    module = ctypes.c_void_p()
    call("cuModuleLoadData", ctypes.byref(module), Path(__file__).with_name(file).read_bytes())
    kernels = [ctypes.c_void_p() for _ in names]
    for kernel, name in zip(kernels, names, strict=True):
        call("cuModuleGetFunction", ctypes.byref(kernel), module, name.encode())
    return kernels


def launch(kernel: ctypes.c_void_p, grid: tuple[int, int], threads: int, *values: Any, shared_bytes: int = 0) -> None:
    """On torch's current stream. Each value is a ctypes one."""
    addresses = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
    stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
    call("cuLaunchKernel", kernel, *grid, 1, threads, 1, 1, shared_bytes, stream, addresses, None)


def pointer(tensor: Any) -> ctypes.c_uint64:
    return ctypes.c_uint64(tensor.data_ptr())


def multiprocessors() -> int:
    return int(torch.cuda.get_device_properties(torch.cuda.current_device()).multi_processor_count)


def require_concurrent_kernels() -> None:
    if os.environ.get("CUDA_LAUNCH_BLOCKING", "0") not in ("", "0"):
        raise Unavailable("CUDA_LAUNCH_BLOCKING is set, so no two kernels run at once")
