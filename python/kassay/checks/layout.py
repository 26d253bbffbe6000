"""Where the given tensors lie in memory, so that the kernel's have the same strides, alignment and overlaps."""

from dataclasses import dataclass
from typing import Any

import torch
from kassay_adapter.image import ALIGNMENT
from kassay_adapter.tensors import aligned_bytes, tensor_on

Tensor = Any

# A trial call has no guard bands, and a small overrun should not reach the caller's memory.
_MARGIN = 4096


def _span(tensor: Tensor) -> range:
    """Its bytes in its storage."""
    first = tensor.storage_offset()
    last = first + sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return range(first * tensor.element_size(), (last + 1) * tensor.element_size())


@dataclass
class Buffer:
    """One tensor, or several that overlap or interleave. The first starts first."""

    tensors: dict[str, Tensor]
    start: int
    stop: int

    def offset_of(self, name: str) -> int:
        tensor = self.tensors[name]
        return int((_span(tensor).start - self.start) // tensor.element_size())

    def copies(self) -> dict[str, Tensor]:
        first = next(iter(self.tensors.values()))
        original = torch.empty(0, dtype=torch.uint8, device=first.device).set_(first.untyped_storage())
        memory = aligned_bytes(self.stop - self.start + 2 * _MARGIN, first.device)[_MARGIN:-_MARGIN]
        memory.copy_(original[self.start : self.stop])
        copies = {}
        for name, tensor in self.tensors.items():
            offset = memory.storage_offset() // tensor.element_size() + self.offset_of(name)
            copies[name] = tensor_on(memory.untyped_storage(), tensor.dtype, offset, tensor.shape, tensor.stride())
        return copies

    def overlapping_again(self, dense: dict[str, Tensor]) -> dict[str, Tensor]:
        """A reference is given each tensor apart, and a write to one must show in the others."""
        if len(self.tensors) == 1 or len({tensor.dtype for tensor in self.tensors.values()}) > 1:
            return {}
        name, first = next(iter(self.tensors.items()))
        memory = dense[name].new_zeros((self.stop - self.start) // first.element_size())
        return {
            name: memory.as_strided(tensor.shape, tensor.stride(), self.offset_of(name)).copy_(dense[name])
            for name, tensor in self.tensors.items()
        }


def buffers_of(tensors: dict[str, Tensor]) -> list[Buffer]:
    def storage(tensor: Tensor) -> tuple[str, int]:
        return str(tensor.device), tensor.untyped_storage().data_ptr()

    buffers: list[Buffer] = []
    last_storage = None
    for name, tensor in sorted(tensors.items(), key=lambda item: (storage(item[1]), _span(item[1]).start)):
        span = _span(tensor)
        if storage(tensor) != last_storage or span.start >= buffers[-1].stop:
            buffers.append(Buffer({}, span.start // ALIGNMENT * ALIGNMENT, span.stop))
        buffers[-1].tensors[name] = tensor
        buffers[-1].stop = max(buffers[-1].stop, span.stop)
        last_storage = storage(tensor)
    return buffers
