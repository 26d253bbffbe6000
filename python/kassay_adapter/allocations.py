"""Poisons and guards the tensors that a kernel allocates for itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from . import torch_compile
from .tensors import aligned_bytes, bits, storage_of, tensor_on

GUARD_BYTES = 4096
POISON_BYTE = 0xFF  # a NaN in every float format
_GUARD_BYTE = 0xFB  # not the poison, so that copying unwritten memory out of bounds shows too
UNINITIALISED = {"empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided"}
_FILLED = {form.format(fill) for fill in ("zeros", "ones", "full") for form in ("{}", "{}_like", "new_{}")}


@dataclass
class Allocation:
    memory: Any  # a guard band, the tensor's bytes, and another band
    shape: tuple[int, ...]

    def holds(self, tensor: Any) -> bool:
        return bool(0 <= tensor.data_ptr() - self.memory.data_ptr() < self.memory.numel())

    def damage(self) -> str | None:
        for side, band in (("before", self.memory[:GUARD_BYTES]), ("after", self.memory[-GUARD_BYTES:])):
            if changed := int((band.cpu() != _GUARD_BYTE).sum()):
                return f"{changed} bytes changed {side} a tensor of shape {list(self.shape)} that the kernel allocated"
        return None


class GuardedAllocations(TorchDispatchMode):  # type: ignore[misc,unused-ignore]
    """While active, torch's factories give guarded memory, in Python and in C++ alike.

    `poisons` are the returned outputs as kassay poisoned them. A new tensor of the same dtype gets the same bits, so
    that kassay knows an unwritten element when it sees one. `after_each` is called once a new tensor is ready.
    """

    supports_higher_order_operators = True

    def __init__(self, device: Any, poisons: list[Any], after_each: Callable[[], None] = lambda: None) -> None:
        super().__init__()
        self._device = device
        self._after_each = after_each
        self._stream = torch.cuda.current_stream() if device.type == "cuda" else None
        self._poisons = [poison for poison in poisons if poison.numel()]
        self.allocations: list[Allocation] = []

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # the default imports torch._dynamo, which takes seconds

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True  # or else torch.compile runs its function eagerly

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        made = func(*args, **(kwargs or {}))
        name = func.overloadpacket.__name__ if hasattr(func, "overloadpacket") else ""
        if (name not in UNINITIALISED and name not in _FILLED) or "out" in (kwargs or {}):
            return made
        if type(made) is not torch.Tensor or made.device != self._device or made.layout != torch.strided:
            return made
        if made.numel() == 0 or made.is_complex():
            return made
        if made.is_cuda and torch_compile.is_preparing_cuda_graph(self._stream):
            return made
        guarded = self._allocate_like(made)
        if name in _FILLED:
            bits(guarded).copy_(bits(made))
        else:
            self._poison(guarded)
        self._after_each()
        return guarded

    def _allocate_like(self, model: Any) -> Any:
        size = model.untyped_storage().nbytes()
        memory = aligned_bytes(size + 2 * GUARD_BYTES, self._device).fill_(_GUARD_BYTE)
        memory[GUARD_BYTES:-GUARD_BYTES].fill_(POISON_BYTE)
        self.allocations.append(Allocation(memory, tuple(model.shape)))
        storage = storage_of(memory, GUARD_BYTES, GUARD_BYTES + size)
        return tensor_on(storage, model.dtype, 0, model.shape, model.stride())

    def _poison(self, tensor: Any) -> None:
        alike = [poison for poison in self._poisons if poison.dtype == tensor.dtype]
        if whole := [poison for poison in alike if poison.numel() == tensor.numel()]:
            bits(tensor).copy_(bits(whole[0]).reshape(tensor.shape))
        elif alike:
            bits(tensor).copy_(bits(alike[0])[(0,) * alike[0].dim()])


torch_compile.never_compile(GuardedAllocations.__torch_dispatch__)
torch_compile.show_allocations_to_dispatch_modes()
