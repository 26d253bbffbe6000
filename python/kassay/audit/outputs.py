"""Tells a launch's outputs from its scratch, which may rightly stay partly unwritten.

An output is a buffer that a launch wrote, and that the test reads after the call which launched has returned.
"""

import os
import re
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import Any
from weakref import WeakKeyDictionary

import torch
from kassay_adapter import Json
from kassay_adapter.tensors import tensor_on

from kassay.audit import fills

_PLUMBING = (os.path.dirname(torch.__file__) + os.sep, os.path.dirname(__file__) + os.sep)
_COMPARISON = re.compile(r"assert_\w+|\w*(all|is)close|equal")

# For each of the test's functions on the stack, the instruction that it is at.
Position = frozenset[tuple[CodeType, int]]


@dataclass(eq=False)
class _Uninitialised:
    position: Position


@dataclass
class _Written:
    place: Json  # the kernel, its argument and its config
    layout: tuple[Any, ...]  # of that argument, for tensor_on
    position: Position
    is_meant_whole: bool
    was_read: bool = False


class OutputTracker(fills.Filling):
    """It tracks only in a poisoned run."""

    def __init__(self, poisoned: bool, test_code: CodeType | None) -> None:
        super().__init__(poisoned)
        self._test_code = test_code
        self._test_thread = threading.get_ident()
        self._uninitialised: WeakKeyDictionary[Any, _Uninitialised] = WeakKeyDictionary()
        self._left_poisoned: dict[_Uninitialised, Json] = {}
        self._written: WeakKeyDictionary[Any, _Written] = WeakKeyDictionary()
        self._read_with_poison: list[tuple[Any, _Written]] = []
        self._outputs_read = 0
        self._nonzero_outputs_read = 0

    def _is_the_tests(self, code: CodeType) -> bool:
        """The test function, and those in its file that compare tensors for it. The others may be wrappers."""
        if self._test_code is None or code.co_filename != self._test_code.co_filename:
            return False
        return code is self._test_code or any(map(_COMPARISON.fullmatch, code.co_names))

    def _test_frames(self) -> Iterator[FrameType]:
        frame: FrameType | None = sys._current_frames()[self._test_thread]  # a backward pass has its own thread
        while frame:
            if self._is_the_tests(frame.f_code):
                yield frame
            frame = frame.f_back

    def _position(self) -> Position:
        return frozenset((frame.f_code, frame.f_lasti) for frame in self._test_frames())

    def note_allocation(self, tensor: Any) -> None:
        if self.poisoned:
            self._uninitialised[tensor.untyped_storage()] = _Uninitialised(self._position())

    def note_launched(self, tensor: Any, place: Json, written: bool, is_like_an_input: bool) -> None:
        """For each tensor of a launch, after it."""
        origin = self._uninitialised.get(tensor.untyped_storage())
        if written:
            position = self._position()
            # What the test allocated itself may be padded, or a cache of which a kernel fills some slots.
            is_meant_whole = origin is not None and (is_like_an_input or origin.position == position)
            layout = (tensor.dtype, tensor.storage_offset(), tensor.shape, tensor.stride())
            self._written[tensor.untyped_storage()] = _Written(place, layout, position, is_meant_whole)
        if origin is None:
            return
        left = fills.holds_poison(tensor)
        if not left.any():
            if left.numel() * tensor.element_size() == tensor.untyped_storage().nbytes():
                self._left_poisoned.pop(origin, None)  # this launch has filled the rest
        elif written or origin not in self._left_poisoned:
            self._left_poisoned[origin] = {**place, "detail": fills.describe_unwritten(left), "written": written}

    def note_operands(self, func: Any, args: Any) -> None:
        for tensor in _tensors_in(args, depth=2):
            written = self._written.get(tensor.untyped_storage())
            if written and not written.was_read and self._is_read_by_test(tensor, written, func.is_view):
                written.was_read = True
                self._note_read(tensor.detach(), written)

    def _is_read_by_test(self, tensor: Any, written: _Written, only_viewed: bool) -> bool:
        readers = [frame for frame in self._test_frames() if (frame.f_code, frame.f_lasti) not in written.position]
        caller = sys._getframe()
        while caller.f_back and caller.f_code.co_filename.startswith(_PLUMBING):
            caller = caller.f_back
        if caller in readers:
            return True
        if only_viewed:
            return False  # a wrapper that is handed its scratch again
        held = list(_tensors_in([list(frame.f_locals.values()) for frame in readers], depth=4))
        held += _tensors_in([one.grad for one in held if one.is_leaf], depth=1)
        return any(one.untyped_storage() is tensor.untyped_storage() for one in held)

    def _note_read(self, tensor: Any, written: _Written) -> None:
        self._outputs_read += 1
        self._nonzero_outputs_read += not _is_all_zeros(tensor)
        if written.is_meant_whole and fills.poison_is_unmistakable(tensor.dtype) and fills.holds_poison(tensor).any():
            self._read_with_poison.append((tensor, written))

    def report(self) -> Json:
        """For after the test, which may have filled the rest of an output by itself."""
        unwritten = []
        for tensor, written in self._read_with_poison:
            left = fills.holds_poison(tensor)
            if left.any() and fills.holds_poison(tensor_on(tensor.untyped_storage(), *written.layout)).any():
                unwritten.append({**written.place, "detail": fills.describe_unwritten(left)})
        return {
            "unwritten": unwritten,
            "left_poisoned": sorted(self._left_poisoned.values(), key=lambda left: not left["written"]),
            "outputs_read": self._outputs_read,
            "nonzero_outputs_read": self._nonzero_outputs_read,
        }


def _is_all_zeros(tensor: Any) -> bool:
    comparable = tensor.float() if tensor.is_floating_point() and tensor.element_size() == 1 else tensor
    return not bool((comparable != 0).any())


def _tensors_in(value: Any, depth: int) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        if fills.is_plain(value):
            yield value
    elif depth > 0 and isinstance(value, list | tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _tensors_in(part, depth - 1)
