"""Launches a kernel on copies of its tensors, and copies back what it wrote, altered if that is asked for."""

import traceback
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from types import CodeType
from typing import Any

import torch
from kassay_adapter import Json, torch_compile
from kassay_adapter.allocations import GuardedAllocations
from kassay_adapter.tensors import bits
from torch.utils._python_dispatch import _disable_current_modes

from kassay.audit import fills
from kassay.audit.configs import ConfigChoice
from kassay.audit.copies import Buffer, Copies, overflow_of, written_argument
from kassay.audit.kernel import Kernel
from kassay.audit.outputs import OutputTracker

_GAIN = 1.02


def _wide_dtype(tensor: Any) -> Any:
    return torch.float64 if tensor.dtype == torch.float64 else torch.float32


def _altered(buffer: Buffer, how: str, adds: bool) -> Any:
    """What a kernel adds to a buffer is altered, and not what was there."""
    if how == "zeros":
        return buffer.before if adds else torch.zeros_like(bits(buffer.after))
    if not buffer.after.is_floating_point():
        return buffer.after
    wide = _wide_dtype(buffer.after)
    base = buffer.before.to(wide) if adds else 0.0
    return (base + (buffer.after.to(wide) - base) * _GAIN).to(buffer.after.dtype)


def _count_differences(one: Any, other: Any) -> int:
    """Zeros of either sign are the same, and so are NaNs."""
    differs = bits(one) != bits(other)
    if one.is_floating_point():
        wide = _wide_dtype(one)
        one, other = one.to(wide), other.view(one.dtype).to(wide)
        differs &= (one != other) & ~(one.isnan() & other.isnan())
    return int(differs.sum())


class Watcher:
    """Watches the launches of one run."""

    def __init__(self, request: Json, choice: ConfigChoice, test_code: CodeType | None) -> None:
        self._request = request
        self._choice = choice
        self.outputs = OutputTracker(request["poisoned"], test_code)
        self._names: dict[tuple[str, Hashable], str] = {}
        self._kernels: dict[str, Json] = {}  # in the order of their last launches
        self._overflows: dict[tuple[str, str], Json] = {}
        self._altered = 0
        self._unwatched = 0
        self._trouble = ""

    def launch(self, kernel: Kernel, call: Callable[..., Any], args: tuple[Any, ...], named: Json) -> Any:
        if torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
            self._unwatched += 1
            return call(*args, **named)
        with _disable_current_modes():  # type: ignore[no-untyped-call,unused-ignore]
            copies = Copies()
            with self._own_work():
                names = [*kernel.parameters, *map(str, range(len(kernel.parameters), len(args)))]
                args = tuple(copies.substitute(name, value) for name, value in zip(names, args, strict=False))
                named = {name: copies.substitute(name, value) for name, value in named.items()}
            self._unwatched += not copies.is_whole
            buffers = list(copies.buffers.values())
            result = self._call(kernel, lambda: call(*args, **named), buffers)
            with self._own_work():
                self._take_results(kernel, buffers)
        return result

    @contextmanager
    def _own_work(self) -> Iterator[None]:
        """An error here fails the test, which must not count as the test having noticed anything."""
        try:
            with torch.no_grad():
                yield
        except Exception:
            self._trouble = self._trouble or traceback.format_exc(limit=-2)
            raise

    def _call(self, kernel: Kernel, call: Callable[[], Any], buffers: list[Buffer]) -> Any:
        """Adds to `buffers` those that the kernel's runtime allocates."""
        if not kernel.returned:
            return call()
        device = buffers[0].after.device if buffers else torch.device("cpu")
        with GuardedAllocations(device, []) as guards, fills.Filling(self.outputs.poisoned):
            result = call()
        for name, tensor in zip(kernel.returned, [result] if len(kernel.returned) == 1 else result, strict=True):
            self.outputs.note_allocation(tensor)
            after = fills.whole_storage(tensor)
            before = torch.empty_like(after)
            before.view(torch.uint8).fill_(fills.fill_byte(tensor.dtype, self.outputs.poisoned))
            allocation = next((one for one in guards.allocations if one.holds(tensor)), None)
            buffers.append(Buffer(before, after, allocation, {name: tensor}, is_returned=True))
        return result

    def _name(self, kernel: Kernel) -> str:
        if (kernel.name, kernel.identity) not in self._names:
            earlier = sum(name == kernel.name for name, _ in self._names)
            self._names[kernel.name, kernel.identity] = f"{kernel.name}#{earlier + 1}" if earlier else kernel.name
        return self._names[kernel.name, kernel.identity]

    def _take_results(self, kernel: Kernel, buffers: list[Buffer]) -> None:
        name = self._name(kernel)
        record = self._kernels.pop(name, {"name": name, "launches": 0, "outputs": []})
        self._kernels[name] = record
        record["launches"] += 1
        is_written = [not torch.equal(bits(buffer.before), bits(buffer.after)) for buffer in buffers]
        inputs = [buffer for buffer, written in zip(buffers, is_written, strict=True) if not written]
        input_shapes = [view.shape for buffer in inputs for view in buffer.views.values()]
        for buffer, written in zip(buffers, is_written, strict=True):
            argument = written_argument(buffer)
            place = {"kernel": name, "argument": argument, "config": self._choice.current}
            if detail := overflow_of(buffer, buffer.views[argument], written):
                self._overflows.setdefault((name, argument), {**place, "detail": detail})
            if written:
                if argument not in record["outputs"]:
                    record["outputs"].append(argument)
                self._write_back(kernel, buffer, argument, record)
            if self.outputs.poisoned:
                view = buffer.views[argument]
                self.outputs.note_launched(view, place, written, view.shape in input_shapes)

    def _write_back(self, kernel: Kernel, buffer: Buffer, argument: str, record: Json) -> None:
        result = bits(buffer.after)
        if self._is_to_be_altered(argument, record):
            altered = _altered(buffer, self._request["alteration"], kernel.adds_to(argument))
            result = torch.where(result != bits(buffer.before), bits(altered), result)
            self._altered += _count_differences(buffer.after, result)
        bits(buffer.after if buffer.is_returned else buffer.before).copy_(result)

    def _is_to_be_altered(self, argument: str, record: Json) -> bool:
        request = self._request
        if record["name"] not in request["kernels"] or request["argument"] not in ("", argument):
            return False
        return record["launches"] == 1 or not request["first_launch_only"]

    def report(self) -> Json:
        reply = {
            **self.outputs.report(),
            "kernels": list(self._kernels.values()),
            "overflows": list(self._overflows.values()),
            "altered": self._altered,
            "unwatched": self._unwatched,
        }
        if self._trouble:
            reply.update(outcome="trouble", message=f"kassay could not watch a launch:\n{self._trouble}")
        return reply


torch_compile.never_compile(Watcher.launch)
