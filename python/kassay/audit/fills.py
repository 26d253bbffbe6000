"""What uninitialised memory holds during a run: zeros, or a poison that no kernel would write."""

from typing import Any

import torch
from kassay_adapter.allocations import POISON_BYTE
from kassay_adapter.tensors import bits, tensor_on

_INTEGER_POISON_BYTE = 0xA5  # POISON_BYTE would give -1, which kernels do write


def whole_storage(tensor: Any, dtype: Any = None) -> Any:
    """All the memory that a kernel can reach through this tensor, flat. Autograd does not see writes to it."""
    dtype = dtype or tensor.dtype
    storage = tensor.untyped_storage()
    return tensor_on(storage, dtype, 0, [storage.nbytes() // dtype.itemsize], [1])


def is_plain(tensor: Any) -> bool:
    """Whether it is real memory, of elements that `bits` can read."""
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__ or tensor.layout != torch.strided:
        return False
    return not tensor.is_meta and tensor.element_size() <= 8 and torch._C._has_storage(tensor)


def fill_byte(dtype: Any, poisoned: bool) -> int:
    if not poisoned:
        return 0
    if dtype == torch.bool:
        return 1
    return POISON_BYTE if dtype.is_floating_point or dtype.is_complex else _INTEGER_POISON_BYTE


def holds_poison(tensor: Any) -> Any:
    """For each element."""
    pattern = bytes([fill_byte(tensor.dtype, True)]) * tensor.element_size()
    return bits(tensor) == int.from_bytes(pattern, "little", signed=tensor.element_size() > 1)


def poison_is_unmistakable(dtype: Any) -> bool:
    """A short integer may rightly have any value."""
    return bool(dtype.is_floating_point or dtype.itemsize >= 4)
