"""Puts back what a check disturbs in its caller's process."""

import gc
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import torch
from kassay_adapter.patching import replaced

from kassay.checks.held import Tensor

_AUTOTUNER = "triton.runtime.autotuner"


def device_error() -> str:
    """What every use of the GPU raises once a kernel has faulted; empty if none has."""
    try:
        if torch.cuda.is_initialized():  # type: ignore[no-untyped-call,unused-ignore]
            torch.cuda.synchronize()
    except RuntimeError as error:
        return str(error).partition("\n")[0]
    return ""


@contextmanager
def values_restored(tensors: list[Tensor]) -> Iterator[None]:
    """Through `data`, so that autograd does not take it for a write."""
    plain = [tensor.data for tensor in tensors if tensor.layout == torch.strided and not tensor.is_meta]
    # Nothing can write to a tensor that was expanded.
    saved = [(tensor, tensor.clone()) for tensor in plain if 0 not in tensor.stride()]
    try:
        yield
    finally:
        with suppress(RuntimeError), torch.inference_mode():  # the device may have faulted
            for tensor, copy in saved:
                tensor.copy_(copy)


@contextmanager
def random_state_restored() -> Iterator[None]:
    python, numpy, host = random.getstate(), np.random.get_state(), torch.get_rng_state()
    has_gpu = torch.cuda.is_initialized() and not device_error()  # type: ignore[no-untyped-call,unused-ignore]
    devices = torch.cuda.get_rng_state_all() if has_gpu else []
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
        torch.set_rng_state(host)
        if not device_error():
            torch.cuda.set_rng_state_all(devices)


@contextmanager
def torch_settings_restored() -> Iterator[None]:
    """Those that the worker for references sets."""
    dtype, threads = torch.get_default_dtype(), torch.get_num_threads()
    try:
        yield
    finally:
        torch.set_default_dtype(dtype)
        torch.set_num_threads(threads)


@contextmanager
def autotuners_restored() -> Iterator[None]:
    """Triton's. What a search picks on drawn inputs, between guard bands, should not outlast the check."""
    if _AUTOTUNER not in sys.modules:
        try:
            yield
        finally:
            _clear_new_autotuners()
        return

    autotuner = sys.modules[_AUTOTUNER].Autotuner
    search = autotuner.run
    saved: dict[int, tuple[Any, dict[str, Any], dict[Any, Any]]] = {}

    def run(tuner: Any, *args: Any, **named: Any) -> Any:
        if id(tuner) not in saved:
            saved[id(tuner)] = tuner, dict(vars(tuner)), dict(tuner.cache)
        return search(tuner, *args, **named)

    try:
        with replaced(autotuner, "run", run):
            yield
    finally:
        for tuner, attributes, cache in saved.values():
            vars(tuner).clear()
            vars(tuner).update(attributes)
            tuner.cache.clear()
            tuner.cache.update(cache)


def _clear_new_autotuners() -> None:
    """If the kernel imported Triton, every autotuner was made during the check."""
    if module := sys.modules.get(_AUTOTUNER):
        for tuner in gc.get_objects():
            if issubclass(type(tuner), module.Autotuner):
                tuner.cache.clear()
