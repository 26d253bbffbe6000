"""Calls a program on a copy of the image, on the CPU or on a GPU."""

import time
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from typing import Any

import torch

from . import device_memory, torch_compile
from .allocations import POISON_BYTE, Allocation, GuardedAllocations
from .contention import contention
from .driver import Unavailable
from .failure import Failure
from .image import Image
from .placing import Placement, moved_placements
from .request import Arg, Json
from .tensors import aligned_bytes, bits, torch_dtype


def _host_bytes(slot: memoryview) -> Any:
    return torch.frombuffer(slot, dtype=torch.uint8) if len(slot) else torch.empty(0, dtype=torch.uint8)


def _returned_tensor(result: Any, arg: Arg) -> Any:
    results = list(result.values() if isinstance(result, dict) else result if _is_sequence(result) else [result])
    index = arg.returned or 0
    if index >= len(results) or not isinstance(results[index], torch.Tensor):
        kinds = ", ".join(type(item).__name__ for item in results)
        raise Failure("error", f"`{arg.name}` has `returned: {index}`, but the kernel returned ({kinds})")
    if arg.packed and results[index].element_size() == 1:
        return results[index].view(torch_dtype(arg.dtype))  # libraries differ in what they call such bytes
    return results[index]


def _is_sequence(result: Any) -> bool:
    return isinstance(result, list | tuple)


class Launcher:
    def __init__(self, program: Callable[..., Any], args: list[Arg], image: Image, device: str) -> None:
        self._program = program
        self._image = image
        self._memory = aligned_bytes(image.size, device)
        self._args = args
        self._returned = [arg for arg in args if arg.returned is not None]
        self._first_tensor = next((arg.name for arg in args if arg.is_tensor), "")
        self._unguarded: set[str] = set()
        self._violations: dict[tuple[str, str], str] = {}
        # For each thing that a request may ask: whether it was done, or why it could not be.
        self._followed: dict[str, bool | str] = {
            "contention": False,
            "placed": True,
            "late": True,
            "shared_filled": True,
        }
        self._placements = self._place_tensors()

    def launch(self) -> Json:
        for number, slot in enumerate(self._image.results, 1):
            self._memory.copy_(_host_bytes(self._image.initial))
            if number in self._image.late and self._try("late", device_memory.require_late_stream):
                self._launch_late(self._placement_of(number))
            else:
                self._launch_now(self._placement_of(number), self._memory.is_cuda and number in self._image.contended)
            _host_bytes(slot).copy_(self._memory)
        self._memory.fill_(POISON_BYTE)  # the allocator will hand these bytes out again, right answers and all
        violations = [{"arg": arg, "what": what, "detail": text} for (arg, what), text in self._violations.items()]
        return {"unguarded": sorted(self._unguarded), "violations": violations, **self._followed}

    def time(self, iterations: int) -> float:
        placement = self._placement_of(1)
        self._memory.copy_(_host_bytes(self._image.initial))
        placement.scatter()
        self._program(*self._passed(placement.values()))
        calls = [self._passed(placement.values()) for _ in range(iterations)]
        self._wait()
        if not self._memory.is_cuda:
            began = time.perf_counter()
            self._call_each(calls)
            return time.perf_counter() - began
        start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        self._call_each(calls)
        stop.record()
        self._wait()
        return float(start.elapsed_time(stop)) / 1000

    def _try(self, key: str, action: Callable[[], object]) -> bool:
        try:
            action()
            self._followed[key] = True
        except Unavailable as refusal:
            self._followed[key] = str(refusal)
        return self._followed[key] is True

    def _place_tensors(self) -> dict[int, Placement]:
        try:
            return moved_placements(self._args, self._memory, self._image)
        except Unavailable as refusal:
            if self._image.sparse:
                raise Failure("error", f"its sparse tensors could not be mapped: {refusal}") from None
            self._followed["placed"] = str(refusal)
            return {}

    def _placement_of(self, slot: int) -> Placement:
        return self._placements.get(slot) or Placement(self._args, self._memory)

    def _passed(self, values: dict[str, Any]) -> list[Any]:
        return [values[arg.name] for arg in self._args if arg.returned is None]

    def _call_each(self, calls: list[list[Any]]) -> None:
        while calls:
            self._program(*calls.pop())

    def _wait(self) -> None:
        if self._memory.is_cuda:
            torch.cuda.synchronize()

    def _launch_now(self, placement: Placement, contended: bool) -> None:
        values = placement.values()
        placement.scatter()
        self._fill_shared_memory()
        with ExitStack() as stack:
            contended = contended and self._try("contention", lambda: stack.enter_context(contention()))
            # Filling needs each multiprocessor to itself, so it would wait until the contention is over.
            outputs, allocations = self._call_guarded(values, refill_shared_memory=not contended)
        self._wait()
        self._place(outputs, values)
        placement.gather()
        self._inspect(outputs, allocations, placement)

    def _launch_late(self, placement: Placement) -> None:
        """Until the program has returned, its tensors hold zeros. Its results are taken in its stream's order alone."""
        values = placement.values()
        waiting = self._memory.clone()
        self._memory.zero_()
        placement.scatter()
        with device_memory.on_late_stream():
            self._memory.copy_(waiting)
            placement.scatter()
            self._fill_shared_memory()
            outputs, allocations = self._call_guarded(values, refill_shared_memory=True)
            self._place(outputs, values)
            placement.gather()
            waiting.copy_(self._memory)
        self._memory.copy_(waiting)
        waiting.fill_(POISON_BYTE)
        self._inspect(outputs, allocations, placement)

    def _fill_shared_memory(self) -> None:
        if (word := self._image.shared_fill) is not None and self._followed["shared_filled"] is True:
            self._try("shared_filled", lambda: device_memory.fill_shared(word))

    def _call_guarded(self, values: dict[str, Any], refill_shared_memory: bool) -> tuple[Json, list[Allocation]]:
        """The tensors that the program returned, by name, and all that it allocated."""
        poisons = [values[arg.name] for arg in self._returned]
        # The kernels that poison a new tensor use shared memory as their cache.
        after_each = self._fill_shared_memory if refill_shared_memory else lambda: None
        guards = GuardedAllocations(self._memory.device, poisons, after_each)
        with guards if torch_compile.allows_dispatch_modes() else nullcontext():
            result = self._program(*self._passed(values))
        return {arg.name: _returned_tensor(result, arg) for arg in self._returned}, guards.allocations

    def _inspect(self, outputs: Json, allocations: list[Allocation], placement: Placement) -> None:
        for allocation in allocations:
            if damage := allocation.damage():
                owners = [name for name, output in outputs.items() if allocation.holds(output)]
                self._violations[[*owners, *outputs, self._first_tensor][0], "guard band overwritten"] = damage
        for name, output in outputs.items():
            if output.numel() and not placement.holds(output):
                if not any(allocation.holds(output) for allocation in allocations):
                    self._unguarded.add(name)
                # Whoever gets this memory next, guarded or not, must not find a right answer in it.
                with torch.inference_mode():  # outputs that were made in this mode can be written only in it
                    bits(output).fill_(POISON_BYTE if output.element_size() == 1 else -1)

    def _place(self, outputs: Json, values: dict[str, Any]) -> None:
        for name, output in outputs.items():
            place = values[name]
            if output.dtype != place.dtype:
                self._violations[name, "wrong dtype"] = f"returned {output.dtype}, not {place.dtype}"
            elif output.shape != place.shape:
                self._violations[name, "wrong shape"] = f"returned {list(output.shape)}, not {list(place.shape)}"
            else:
                bits(place).copy_(bits(output))
