"""The operations that a torch function ran, in a form that can be run again with roundings.

A tensor is recorded as a place in a storage. So views cost nothing, and writes through them land where they should.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from kassay.reference.arrays import Array, as_result, is_numpy
from kassay.reference.operation import Operation, Run

Tensor = Any


@dataclass(frozen=True)
class Place:
    storage: int
    dtype: Any
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int
    conjugate: bool

    def within(self, storages: dict[int, Tensor]) -> Tensor:
        base = storages[self.storage]
        if base.dtype != self.dtype:
            base = base.new_empty(0, dtype=self.dtype).set_(base.untyped_storage())
        is_whole = base.shape == self.shape and self._has_layout_of(base)
        tensor = base if is_whole else base.as_strided(self.shape, self.strides, self.offset)
        return tensor.conj() if self.conjugate else tensor

    def _has_layout_of(self, tensor: Tensor) -> bool:
        return bool(tensor.stride() == self.strides and tensor.storage_offset() == self.offset)

    def holding(self, tensor: Tensor) -> Tensor:
        """`tensor`, in a storage that is laid out as the recorded one was."""
        if self._has_layout_of(tensor):
            return tensor
        span = self.offset + 1 + sum((size - 1) * step for size, step in zip(self.shape, self.strides, strict=True))
        laid_out = tensor.new_empty(max(span, 0), dtype=self.dtype).as_strided(self.shape, self.strides, self.offset)
        return laid_out.copy_(tensor)


def replaced(value: Any, kind: type, change: Callable[[Any], Any]) -> Any:
    """An op's arguments or results, with each that is a `kind` changed."""
    if isinstance(value, kind):
        return change(value)
    if isinstance(value, list | tuple):
        return [replaced(item, kind, change) for item in value]
    if isinstance(value, dict):
        return {key: replaced(item, kind, change) for key, item in value.items()}
    return value


def tensors_in(value: Any) -> list[Tensor]:
    found: list[Tensor] = []
    replaced(value, torch.Tensor, found.append)
    return found


def is_real(tensor: Tensor) -> bool:
    return tensor.dtype in (torch.float64, torch.complex128)


def stays_in_torch(tensor: Tensor) -> bool:
    return not tensor.is_cpu


def as_array(tensor: Tensor) -> Array:
    if tensor.is_complex():
        tensor = torch.view_as_real(tensor.resolve_conj())
    elif tensor.dtype != torch.float64 and tensor.is_floating_point():
        tensor = tensor.double()
    if stays_in_torch(tensor):
        return tensor.detach().resolve_neg()
    # On small tensors, calls that change nothing would be most of a run's time.
    array: Array = tensor.numpy(force=tensor.requires_grad or tensor.is_neg() or tensor._is_zerotensor())
    return array


def as_tensor(array: Array, dtype: Any) -> Tensor:
    tensor = torch.from_numpy(as_result(array)) if is_numpy(array) else array
    if dtype.is_complex:
        return torch.view_as_complex(tensor.contiguous())
    return tensor if tensor.dtype == dtype else tensor.to(dtype)


@dataclass(frozen=True)
class _Slot:
    index: int


class Call:
    """An op and its arguments other than tensors."""

    def __init__(self, func: Any, args: Any, kwargs: Any) -> None:
        slots = iter(range(1 << 30))
        self._func = func
        self._args, self._kwargs = replaced([args, kwargs], torch.Tensor, lambda _: _Slot(next(slots)))
        count = next(slots)
        self._tensors_lead = self._args[:count] == [_Slot(index) for index in range(count)]

    def __call__(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        if self._tensors_lead:
            args, kwargs = [*tensors, *self._args[len(tensors) :]], self._kwargs
        else:
            args, kwargs = replaced([self._args, self._kwargs], _Slot, lambda slot: tensors[slot.index])
        result = self._func(*args, **kwargs)
        return [result] if isinstance(result, torch.Tensor) else tensors_in(result)

    def on_arrays(self, tensors: Sequence[Tensor], arrays: Sequence[Array]) -> list[Array]:
        """With `arrays` in place of the float tensors."""
        given = iter(arrays)
        operands = [as_tensor(next(given), tensor.dtype) if is_real(tensor) else tensor for tensor in tensors]
        return [as_array(result) for result in self(operands)]


@dataclass
class Entry:
    call: Call
    operands: list[Place]
    results: list[Place | None]  # None for one that lies in an operand's storage
    operation: Operation | None
    last_uses: list[int] = field(default_factory=list)

    def run(self, storages: dict[int, Tensor], run: Run) -> None:
        tensors = [place.within(storages) for place in self.operands]
        results: Sequence[Any]
        if self.operation is None:
            results = self.call(tensors)
        else:
            floats = [as_array(tensor) for tensor in tensors if is_real(tensor)]
            results = self.operation.run(lambda arrays: self.call.on_arrays(tensors, arrays), floats, run)
        for place, result in zip(self.results, results, strict=True):
            if place:
                storages[place.storage] = place.holding(as_tensor(result, place.dtype) if self.operation else result)
        for storage in self.last_uses:
            del storages[storage]


class Tape:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.constants: dict[int, Tensor] = {}  # storages that no entry makes, as they were when first read
        self._outputs: list[Place] = []

    def end_with(self, outputs: list[Place]) -> None:
        self._outputs = outputs
        needed = {place.storage for place in outputs}
        kept = []
        for entry in reversed(self.entries):
            is_copy = entry.operation is None and entry.results
            if is_copy and all(place and place.storage not in needed for place in entry.results):
                continue  # nothing reads it
            used = {place.storage for place in [*entry.operands, *entry.results] if place}
            entry.last_uses = list(used - needed)
            needed |= used
            kept.append(entry)
        self.entries = kept[::-1]

    def run(self, run: Run) -> list[Array]:
        storages = {number: tensor.clone() for number, tensor in self.constants.items()}
        for entry in self.entries:
            entry.run(storages, run)
        return [as_array(place.within(storages)) for place in self._outputs]
