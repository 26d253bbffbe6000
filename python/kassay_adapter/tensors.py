"""The image as torch tensors, the same on the CPU and on a GPU."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from . import limits
from .driver import Unavailable
from .dtypes import DTYPES
from .failure import Failure
from .image import ALIGNMENT
from .request import Arg
from .spaces import map_space

_SAME_SIZE_INTEGER = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
_LARGEST_PAGE = 2 << 20
_MOST_WASTED_BYTES = 64 << 20


def torch_dtype(dtype: str) -> Any:
    return getattr(torch, DTYPES[dtype].name)


def bits(tensor: Any) -> Any:
    """The tensor as integers: copying these keeps every NaN, and works for dtypes that torch barely supports."""
    return tensor.detach().view(_SAME_SIZE_INTEGER[tensor.element_size()])


def aligned_bytes(size: int, device: Any) -> Any:
    block = torch.empty(size + ALIGNMENT, dtype=torch.uint8, device=device)
    start = -block.data_ptr() % ALIGNMENT
    return block[start : start + size]


def storage_of(memory: Any, start: int, stop: int) -> Any:
    """A storage for part of a byte tensor, so that a tensor on it looks as if it had been allocated alone."""
    return memory.untyped_storage()[memory.storage_offset() + start : memory.storage_offset() + stop]


def tensor_on(storage: Any, dtype: Any, offset: int, shape: Sequence[int], strides: Sequence[int]) -> Any:
    return torch.empty(0, dtype=dtype, device=storage.device).set_(storage, offset, tuple(shape), tuple(strides))


def _overlapping(args: list[Arg]) -> list[list[Arg]]:
    groups: list[list[Arg]] = []
    for arg in sorted(args, key=lambda arg: arg.span.start):
        if groups and arg.span.start < max(other.span.stop for other in groups[-1]):
            groups[-1].append(arg)
        else:
            groups.append([arg])
    return groups


def arg_values(args: list[Arg], memory: Any) -> dict[str, Any]:
    """Each arg by name: a scalar's value, or a view into `memory`. Only args that overlap share a storage."""
    values: dict[str, Any] = {arg.name: arg.value for arg in args}
    for group in _overlapping([arg for arg in args if arg.is_tensor]):
        start = group[0].span.start // ALIGNMENT * ALIGNMENT
        storage = storage_of(memory, start, max(arg.span.stop for arg in group))
        for arg in group:
            offset, misaligned = divmod(arg.span.start - start, DTYPES[arg.dtype].size)
            if misaligned or any(stride < 0 for stride in arg.strides):
                raise Failure("error", f"torch has no tensor with the strides and offset of `{arg.name}`")
            values[arg.name] = tensor_on(storage, torch_dtype(arg.dtype), offset, arg.shape, arg.strides)
    return values


def _bytes_in_use(arg: Arg) -> list[tuple[int, int]]:
    """Ranges that hold a tensor's elements, parted wherever a gap is longer than a page."""
    size = DTYPES[arg.dtype].size
    starts, length = {arg.span.start}, size
    for stride, count in sorted(zip(arg.strides, arg.shape, strict=True)):
        if stride * size <= length + _LARGEST_PAGE:
            length += max(count - 1, 0) * stride * size
        else:
            starts = {start + i * stride * size for start in starts for i in range(count)}
    return [(start, start + length) for start in starts]


def _blank_memory(tensors: list[Arg], device: str, zeroed: bool) -> Any:
    size = max((arg.span.stop for arg in tensors), default=0)
    if size > 2 * sum(math.prod(arg.shape) * DTYPES[arg.dtype].size for arg in tensors) + _MOST_WASTED_BYTES:
        try:
            return map_space(size, sorted(part for arg in tensors for part in _bytes_in_use(arg)), device)
        except Unavailable as refusal:
            raise Failure("error", f"its sparse tensors could not be mapped: {refusal}") from None
    memory = aligned_bytes(size, device)
    if zeroed or device != "cpu":
        memory.zero_()  # a wrapper that indexes by them must not fault the device; the CPU merely raises
    return memory


def blank_args(args: list[Arg], device: str, zeroed: bool = False) -> list[Any]:
    """The args with their real shapes and alignment but no particular contents: enough to compile for."""
    values = arg_values(args, _blank_memory([arg for arg in args if arg.is_tensor], device, zeroed))
    return [values[arg.name] for arg in args]


def require_gpu(arch: str = "") -> None:
    if not torch.cuda.is_available():
        raise Failure("error", f"torch {torch.__version__} finds no CUDA device")
    major, minor = torch.cuda.get_device_capability()
    if arch and limits.capability(arch) > major * 10 + minor:
        raise Failure("error", f"the kernel is to be compiled for {arch}, and the GPU is sm_{major}{minor}")
