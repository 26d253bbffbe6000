"""Calls a program on a copy of the image, on the CPU or on a GPU."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import torch

from . import torch_compile
from .allocations import POISON_BYTE, Allocation, GuardedAllocations
from .contention import NoContention, contention
from .failure import Failure
from .image import Image
from .request import Arg, Json
from .tensors import aligned_bytes, arg_values, bits


def _host_bytes(slot: memoryview) -> Any:
    return torch.frombuffer(slot, dtype=torch.uint8) if len(slot) else torch.empty(0, dtype=torch.uint8)


def _returned_tensor(result: Any, arg: Arg) -> Any:
    results = list(result.values() if isinstance(result, dict) else result if _is_sequence(result) else [result])
    index = arg.returned or 0
    if index >= len(results) or not isinstance(results[index], torch.Tensor):
        kinds = ", ".join(type(item).__name__ for item in results)
        raise Failure("error", f"`{arg.name}` has `returned: {index}`, but the kernel returned ({kinds})")
    return results[index]


def _is_sequence(result: Any) -> bool:
    return isinstance(result, list | tuple)


class Launcher:
    def __init__(self, program: Callable[..., Any], args: list[Arg], image: Image, device: str) -> None:
        self._program = program
        self._image = image
        self._memory = aligned_bytes(image.size, device)
        self._values = arg_values(args, self._memory)
        self._args = args
        self._returned = [arg for arg in args if arg.returned is not None]
        self._first_tensor = next((arg.name for arg in args if arg.is_tensor), "")
        self._unguarded: set[str] = set()
        self._violations: dict[tuple[str, str], str] = {}
        self._contention: bool | str = False

    def launch(self) -> Json:
        for number, slot in enumerate(self._image.results, 1):
            self._memory.copy_(_host_bytes(self._image.initial))
            self._call_guarded(self._memory.is_cuda and number in self._image.contended)
            _host_bytes(slot).copy_(self._memory)
        self._memory.fill_(POISON_BYTE)  # the allocator will hand these bytes out again, right answers and all
        violations = [{"arg": arg, "what": what, "detail": text} for (arg, what), text in self._violations.items()]
        return {"unguarded": sorted(self._unguarded), "violations": violations, "contention": self._contention}

    def time(self, iterations: int) -> float:
        self._memory.copy_(_host_bytes(self._image.initial))
        self._program(*self._fresh_args())
        calls = [self._fresh_args() for _ in range(iterations)]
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

    def _fresh_args(self) -> list[Any]:
        """New tensor objects on the same memory: a call may leave a `grad`, a flag or another shape on its own."""
        values = arg_values(self._args, self._memory)
        return [values[arg.name] for arg in self._args if arg.returned is None]

    def _call_each(self, calls: list[list[Any]]) -> None:
        while calls:
            self._program(*calls.pop())

    def _wait(self) -> None:
        if self._memory.is_cuda:
            torch.cuda.synchronize()

    def _call_guarded(self, contended: bool) -> None:
        guards = GuardedAllocations(self._memory.device, [self._values[arg.name] for arg in self._returned])
        args = self._fresh_args()
        with ExitStack() as stack:
            if contended:
                try:
                    stack.enter_context(contention())
                    self._contention = True
                except NoContention as refusal:
                    self._contention = str(refusal)
            if torch_compile.allows_dispatch_modes():
                stack.enter_context(guards)
            result = self._program(*args)
        self._wait()
        with torch.inference_mode():  # outputs that were made in this mode can be written only in it
            self._collect(result, guards.allocations)

    def _collect(self, result: Any, allocations: list[Allocation]) -> None:
        outputs = {arg.name: _returned_tensor(result, arg) for arg in self._returned}
        for name, output in outputs.items():
            self._place(name, output)
        for allocation in allocations:
            if damage := allocation.damage():
                owners = [name for name, output in outputs.items() if allocation.holds(output)]
                self._violations[[*owners, *outputs, self._first_tensor][0], "guard band overwritten"] = damage
        for name, output in outputs.items():
            if output.numel() and not self._in_image(output):
                if not any(allocation.holds(output) for allocation in allocations):
                    self._unguarded.add(name)
                # Whoever gets this memory next, guarded or not, must not find a right answer in it.
                bits(output).fill_(POISON_BYTE if output.element_size() == 1 else -1)

    def _in_image(self, tensor: Any) -> bool:
        return bool(0 <= tensor.data_ptr() - self._memory.data_ptr() < self._image.size)

    def _place(self, name: str, output: Any) -> None:
        place = self._values[name]
        if output.dtype != place.dtype:
            self._violations[name, "wrong dtype"] = f"returned {output.dtype}, not {place.dtype}"
        elif output.shape != place.shape:
            self._violations[name, "wrong shape"] = f"returned {list(output.shape)}, not {list(place.shape)}"
        else:
            bits(place).copy_(bits(output))
