"""Guarded copies of a launch's tensors.

The copies catch a write past any tensor, however it was made, and the originals show what the launch changed.
"""

import copy
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import torch
from kassay_adapter.allocations import GuardedAllocations
from kassay_adapter.tensors import bits

from kassay.audit import fills

_TENSOR_HOLDERS = ("TensorDescriptor", "TensorWrapper")  # Triton's; each has the tensor as `base`


@dataclass
class Buffer:
    """One storage. Several arguments may be views of it."""

    before: Any  # flat, as the launch found it
    after: Any  # flat, where the launch writes
    allocation: Any  # None if it has no guard bands
    views: dict[str, Any] = field(default_factory=dict)  # the caller's tensors, by parameter
    is_returned: bool = False
    is_bounded_by_views: bool = True  # no argument is a mere address in it


class Copies:
    def __init__(self) -> None:
        self.buffers: dict[Hashable, Buffer] = {}
        self.is_whole = True  # every tensor could be copied

    def substitute(self, name: str, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return self._copy(name, value, is_address=value.numel() <= 1)
        if isinstance(value, tuple):
            parts = [self.substitute(f"{name}[{index}]", part) for index, part in enumerate(value)]
            if all(part is original for part, original in zip(parts, value, strict=True)):
                return value
            return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
        if type(value).__name__ in _TENSOR_HOLDERS:
            holder = copy.copy(value)
            if isinstance(value.base, torch.Tensor):
                holder.base = self._copy(name, value.base, is_address=True)
            else:
                holder.base = self.substitute(name, value.base)
            return holder
        return value

    def _copy(self, name: str, tensor: Any, is_address: bool) -> Any:
        if not fills.is_plain(tensor) or tensor.is_pinned():
            self.is_whole = False
            return tensor
        storage = tensor.untyped_storage()
        if storage.nbytes() < tensor.element_size():
            return tensor
        key = (storage.data_ptr(), storage.nbytes())
        if key not in self.buffers:
            with GuardedAllocations(tensor.device, []) as guards:
                memory = torch.empty(storage.nbytes(), dtype=torch.uint8, device=tensor.device)
            memory.copy_(fills.whole_storage(tensor, torch.uint8))
            allocation = next(iter(guards.allocations), None)
            self.buffers[key] = Buffer(
                fills.whole_storage(tensor), fills.whole_storage(memory, tensor.dtype), allocation
            )
        buffer = self.buffers[key]
        buffer.views[name] = tensor
        if is_address or tensor.element_size() != buffer.after.element_size():
            buffer.is_bounded_by_views = False
        return _view_like(tensor, buffer.after)


def _view_like(tensor: Any, flat: Any) -> Any:
    return fills.whole_storage(flat, tensor.dtype).as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())


def written_argument(buffer: Buffer) -> str:
    """The last of the buffer's arguments that has changed: outputs tend to come after inputs."""
    if len(buffer.views) > 1:
        for name, view in reversed(buffer.views.items()):
            if not torch.equal(bits(view), bits(_view_like(view, buffer.after))):
                return name
    return list(buffer.views)[-1]


def overflow_of(buffer: Buffer, view: Any, written: bool) -> str | None:
    if buffer.allocation and (damage := buffer.allocation.damage()):
        # The allocation knows only its bytes.
        return f"{damage.partition(' a tensor')[0]} the memory of a tensor of shape {list(view.shape)}"
    if not written or not buffer.is_bounded_by_views or view.numel() == buffer.after.numel():
        return None
    outside = bits(buffer.before) != bits(buffer.after)
    for one in buffer.views.values():
        outside.as_strided(one.shape, one.stride(), one.storage_offset()).fill_(False)
    if count := int(outside.sum()):
        return f"{count} elements changed outside a view of shape {list(view.shape)}, in the tensor that it is part of"
    return None
