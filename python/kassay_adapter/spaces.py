"""Reserved addresses of which only some pages are mapped, as a byte tensor on the CPU or a GPU."""

import ctypes
import mmap
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

import torch

from . import driver

Ranges = Sequence[Sequence[int]]  # each a beginning and an end, in order

_MOST_HOST_RANGES = 16384  # Linux allows a process 65,530 mappings, and each range makes two
_MAP_NORESERVE = 0x4000
_PINNED = _ON_DEVICE = 1
_READ_AND_WRITE = 3


class _Allocation(ctypes.Structure):
    """CUmemAllocationProp."""

    _fields_ = (
        ("type", c_int),
        ("handle_types", c_int),
        ("location", c_int),
        ("device", c_int),
        ("unused", c_uint64 * 2),
    )


class _Owner:
    """Unmaps a space when its storage dies, and so not before a tensor that the user's code has kept."""

    def __init__(self, undo: Callable[[], None]) -> None:
        self._undo = undo

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        if not is_finalizing():
            with suppress(driver.Unavailable):  # after a device fault
                self._undo()


def _pages(mapped: Ranges, page: int) -> list[range]:
    pages: list[range] = []
    for first, last in mapped:
        begin, end = first // page * page, -(-last // page) * page
        if pages and begin <= pages[-1].stop:
            pages[-1] = range(pages[-1].start, max(end, pages[-1].stop))
        else:
            pages.append(range(begin, end))
    return pages


def _map_on_host(size: int, mapped: Ranges, undo: ExitStack) -> int:
    libc = ctypes.CDLL(None, use_errno=True)
    libc.mmap.restype = ctypes.c_ssize_t
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE
    base: int = libc.mmap(None, c_size_t(size), 0, flags, -1, c_size_t(0))
    if base == -1:
        raise driver.Unavailable(f"mmap: {os.strerror(ctypes.get_errno())}")
    undo.callback(libc.munmap, c_void_p(base), c_size_t(size))
    libc.madvise(c_void_p(base), c_size_t(size), mmap.MADV_NOHUGEPAGE)  # only pages that are touched should cost
    page = mmap.PAGESIZE
    while len(ranges := _pages(mapped, page)) > _MOST_HOST_RANGES:
        page *= 2
    for pages in ranges:
        length = c_size_t(min(pages.stop, size) - pages.start)
        if libc.mprotect(c_void_p(base + pages.start), length, mmap.PROT_READ | mmap.PROT_WRITE):
            raise driver.Unavailable(f"mprotect: {os.strerror(ctypes.get_errno())}")
    return base


def _map_on_gpu(size: int, mapped: Ranges, fill: int, undo: ExitStack) -> int:
    device = torch.cuda.current_device()
    torch.cuda.synchronize()  # which also makes its context current
    allocation = _Allocation(_PINNED, 0, _ON_DEVICE, device)
    access = (c_int * 3)(_ON_DEVICE, device, _READ_AND_WRITE)
    page, base, no_flags = c_size_t(), c_uint64(), c_uint64(0)
    driver.call("cuMemGetAllocationGranularity", byref(page), byref(allocation), 0)
    reserved = c_size_t(-(-size // page.value) * page.value)
    driver.call("cuMemAddressReserve", byref(base), reserved, c_size_t(0), c_uint64(0), no_flags)
    undo.callback(driver.call, "cuMemAddressFree", base, reserved)
    for pages in _pages(mapped, page.value):
        memory, start, length = c_uint64(), c_uint64(base.value + pages.start), c_size_t(len(pages))
        driver.call("cuMemCreate", byref(memory), length, byref(allocation), no_flags)
        try:
            driver.call("cuMemMap", start, length, c_size_t(0), memory, no_flags)
        finally:
            driver.call("cuMemRelease", memory)  # it then lasts as long as its mapping
        undo.callback(driver.call, "cuMemUnmap", start, length)
        driver.call("cuMemSetAccess", start, length, access, c_size_t(1))
        driver.call("cuMemsetD8_v2", start, fill, length)
    undo.callback(driver.call, "cuCtxSynchronize")  # unmapping does not wait for kernels
    torch.cuda.synchronize()
    return base.value


def map_space(size: int, mapped: Ranges, device: str, gpu_fill: int = 0) -> Any:
    """Mapped bytes are zeros on the CPU, and `gpu_fill` on a GPU. Raises Unavailable."""
    with ExitStack() as undo:
        if device == "cpu":
            base, place = _map_on_host(size, mapped, undo), torch.device("cpu")
        else:
            base, place = _map_on_gpu(size, mapped, gpu_fill, undo), torch.device("cuda", torch.cuda.current_device())
        # torch's public ways to wrap an address all ask the driver about its first byte, which is unmapped.
        storage: Any = torch._C._construct_storage_from_data_pointer(base, place, size)
        storage.owner = _Owner(undo.pop_all().close)
    return torch.empty(0, dtype=torch.uint8, device=place).set_(storage, 0, (size,), (1,))
