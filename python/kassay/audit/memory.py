"""Fills what a test leaves uninitialised, and notes which of the launches' outputs the test goes on to read.

An output is a buffer that a launch wrote and the test function got hold of. Any other is scratch, which may rightly
stay partly unwritten.
"""

import os
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import Any
from weakref import WeakKeyDictionary

import torch
from kassay_adapter import Json, torch_compile
from kassay_adapter.allocations import UNINITIALISED
from kassay_adapter.tensors import tensor_on
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from kassay.audit import fills

_PLUMBING = (os.path.dirname(torch.__file__), os.path.dirname(__file__))
_AFTER_DISPATCH_MODES = torch._C._dispatch_keyset_full_after(torch._C.DispatchKey.Python)


@dataclass
class _Written:
    place: Json  # the kernel, its argument and its config
    layout: tuple[Any, ...]  # of that argument, for tensor_on
    statement: int | None  # where the test function stood
    is_meant_whole: bool
    was_read: bool = False


class Filling(TorchDispatchMode):  # type: ignore[misc,unused-ignore]
    supports_higher_order_operators = True

    def __init__(self, poisoned: bool) -> None:
        super().__init__()
        self.poisoned = poisoned

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # the default imports torch._dynamo, which takes seconds

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if not isinstance(func, torch._ops.OpOverload):
            return func(*args, **kwargs)
        if func.namespace != "aten":
            return self._call_custom_operator(func, args, kwargs)
        name = func.overloadpacket.__name__
        if self.poisoned and not name.endswith("_like") and not name.startswith("new_"):
            self.note_operands(func, args)
        made = func(*args, **kwargs)
        if name in UNINITIALISED and "out" not in kwargs and fills.is_plain(made) and made.numel():
            fills.whole_storage(made, torch.uint8).fill_(fills.fill_byte(made.dtype, self.poisoned))
            self.note_allocation(made)
        return made

    def _call_custom_operator(self, func: Any, args: Any, kwargs: Any) -> Any:
        """torch suspends a mode while an operator runs, but this one may allocate and launch."""
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        if not tensors or not all(map(fills.is_plain, tensors)):
            return func(*args, **kwargs)
        keys = torch._C._dispatch_keys(tensors[0])
        for tensor in tensors[1:]:
            keys = keys | torch._C._dispatch_keys(tensor)
        with self:
            return func.redispatch(keys & _AFTER_DISPATCH_MODES, *args, **kwargs)

    def note_allocation(self, tensor: Any) -> None:
        pass

    def note_operands(self, func: Any, args: Any) -> None:
        pass


class MemoryTracker(Filling):
    def __init__(self, poisoned: bool, test_code: CodeType | None) -> None:
        super().__init__(poisoned)
        self._test_code = test_code
        self._test_thread = threading.get_ident()
        self._allocated_at: WeakKeyDictionary[Any, int | None] = WeakKeyDictionary()
        self._written: WeakKeyDictionary[Any, _Written] = WeakKeyDictionary()
        self._read_with_poison: list[tuple[Any, _Written]] = []
        self._outputs_read = 0
        self._nonzero_outputs_read = 0

    def _test_frame(self) -> FrameType | None:
        """A backward pass runs in a thread of its own."""
        frame: FrameType | None = sys._current_frames()[self._test_thread]
        while frame and frame.f_code is not self._test_code:
            frame = frame.f_back
        return frame

    def _statement(self) -> int | None:
        frame = self._test_frame()
        return frame.f_lasti if frame else None

    def note_allocation(self, tensor: Any) -> None:
        if self.poisoned:
            self._allocated_at[tensor.untyped_storage()] = self._statement()

    def was_uninitialised(self, tensor: Any) -> bool:
        return tensor.untyped_storage() in self._allocated_at

    def note_written(self, tensor: Any, place: Json, is_like_an_input: bool) -> None:
        statement = self._statement()
        # What the test allocated itself may be padded, or a cache of which a kernel fills some slots.
        is_meant_whole = is_like_an_input or self._allocated_at.get(tensor.untyped_storage(), statement) == statement
        layout = (tensor.dtype, tensor.storage_offset(), tensor.shape, tensor.stride())
        self._written[tensor.untyped_storage()] = _Written(place, layout, statement, is_meant_whole)

    def note_operands(self, func: Any, args: Any) -> None:
        for tensor in _tensors_in(args, depth=2):
            written = self._written.get(tensor.untyped_storage())
            if written and not written.was_read and self._is_read_by_test(tensor, written, func.is_view):
                written.was_read = True
                self._note_read(tensor.detach(), written)

    def _is_read_by_test(self, tensor: Any, written: _Written, only_viewed: bool) -> bool:
        test = self._test_frame()
        if test is None or test.f_lasti == written.statement:
            return False  # the call that launched has not returned
        caller: FrameType | None = sys._getframe()
        while caller and caller.f_code.co_filename.startswith(_PLUMBING):
            caller = caller.f_back
        if caller is test:
            return True
        if only_viewed and not (caller and caller.f_code.co_filename == test.f_code.co_filename):
            return False  # a library that is handed its scratch again
        held = list(_tensors_in(list(test.f_locals.values()), depth=3))
        held += [one.grad for one in held if one.is_leaf and one.grad is not None and fills.is_plain(one.grad)]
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
                unwritten.append({**written.place, "detail": describe_unwritten(left)})
        return {
            "unwritten": unwritten,
            "outputs_read": self._outputs_read,
            "nonzero_outputs_read": self._nonzero_outputs_read,
        }


def describe_unwritten(left: Any) -> str:
    first = [int(index) for index in torch.unravel_index(left.reshape(-1).byte().argmax(), left.shape or (1,))]
    return f"{int(left.sum())} of {left.numel()} elements were not written, the first at {first}"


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


torch_compile.never_compile(Filling.__torch_dispatch__)
