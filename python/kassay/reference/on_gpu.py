"""Makes the runs of a large torch function on the GPU. That is under test too, so the true values are the host's.

The GPU only says how far each run strays from its own true values, and those must agree with the host's.
"""

from __future__ import annotations

import fcntl
import gc
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

import torch
from kassay_adapter import Json

from kassay.reference.arrays import Array
from kassay.reference.ensemble import Ensemble, with_origins
from kassay.reference.heap import release_freed_memory
from kassay.reference.model import CallReference, Model
from kassay.reference.operation import Tracing
from kassay.reference.torch_recording import TorchRecording

DEVICE = "cuda"
# Kernels are launched meanwhile, and get what these leave.
_SHARE_OF_MEMORY = 0.9
# The true values may differ by this share of one run's errors, or of their own size.
_SHARE_OF_ERRORS = 1 / 16
_SHARE_OF_VALUES = 2.0**-40


def is_available() -> bool:
    return bool(torch.cuda.is_available())


def _wait_for_seat(seats: list[str]) -> IO[bytes]:
    while True:
        for path in seats:
            seat = open(path, "wb")  # noqa: SIM115
            with suppress(BlockingIOError):
                fcntl.flock(seat, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return seat
            seat.close()
        time.sleep(0.02)


class Seat:
    """Only a few workers use the GPU at once, each with its share of the memory."""

    def __init__(self, seats: list[str]) -> None:
        if DEVICE == "cuda":
            torch.cuda.set_per_process_memory_fraction(_SHARE_OF_MEMORY / len(seats))
        self._file = _wait_for_seat(seats)

    def leave(self) -> None:
        """Call once nothing refers to the tensors."""
        gc.collect()
        torch.cuda.empty_cache()
        self._file.close()


def _finite(values: Any) -> Any:
    return values.nan_to_num(0, 0, 0)


def _agree(host: Any, own: Any, run: Any) -> bool:
    if not own.is_floating_point():
        return bool((host == own).all())
    if not ((host == own) | (host.isnan() & own.isnan()) | (host.isfinite() & own.isfinite())).all():
        return False
    allowed = max(_SHARE_OF_ERRORS * _finite(run - own).norm(), _SHARE_OF_VALUES * _finite(own).norm())
    return bool(_finite(host - own).norm() <= allowed)


def true_values_on_host(request: Json, call: CallReference, inputs: dict[str, Array]) -> list[Array] | None:
    """None for a trial, which only chooses the inputs. Other workers have the GPU meanwhile."""
    asked = request["ensemble"]
    if asked["trial"]:
        return None
    model = Model.parse(asked["model"])
    tracing = Tracing(model)
    tracing.wants_runs = False
    with _wait_for_seat(asked["gpu"]["host_seats"]):
        torch.set_num_threads(asked["gpu"]["threads"])
        try:
            return TorchRecording(tracing, call, with_origins(request, model, inputs)).truth
        finally:
            torch.set_num_threads(1)
            release_freed_memory()  # or every worker that has had a seat would keep as much


class GpuEnsemble(Ensemble):
    def __init__(
        self, request: Json, call: CallReference, inputs: dict[str, Array], of_host: list[Array] | None
    ) -> None:
        def call_on_gpu(given: Any) -> list[Any]:
            with torch.device(DEVICE), torch.autograd.set_multithreading_enabled(False):
                return call(given)

        self.device = DEVICE
        moved = {name: torch.from_numpy(array).to(DEVICE) for name, array in inputs.items()}
        super().__init__(request, call_on_gpu, moved, torch=True)
        self._shifts: list[Any] = [None] * len(self.truth)
        one_run = self._run("rounded", 0, 0)  # it also shows that the memory will do
        if of_host is not None:
            self._move_to(of_host, one_run)

    def _move_to(self, of_host: list[Array], one_run: list[Array]) -> None:
        for i, (values, own, run) in enumerate(zip(of_host, self.truth, one_run, strict=True)):
            host = torch.asarray(values).to(DEVICE)
            if not _agree(host, own, run):
                raise RuntimeError("its true values there are not the host's")
            self._shifts[i] = _finite(host - own) if own.is_floating_point() else None
        self.truth = of_host

    def runs(self, asked: Json) -> Iterator[list[Array]]:
        for run in super().runs(asked):
            yield [one if shift is None else one + shift for one, shift in zip(run, self._shifts, strict=True)]
