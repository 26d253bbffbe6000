"""Runs a reference on the CPU, whatever device it was written for."""

from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import _disable_current_modes, _get_current_dispatch_mode

from kassay.reference.torch_tape import Tensor

_HALVES = (torch.float16, torch.bfloat16)
_WIDER = {**dict.fromkeys([*_HALVES, torch.float32], torch.float64), torch.complex64: torch.complex128}


class OnCpu(TorchFunctionMode):  # type: ignore[misc,unused-ignore]
    """A tensor from elsewhere, such as a closure's, is copied as it is first used; with `widens`, into f64."""

    def __init__(self, widens: bool) -> None:
        super().__init__()
        self._widens = widens
        # A recording makes a rounding of each narrowing cast, and so must see them.
        self._drops_casts = widens and _get_current_dispatch_mode() is None  # type: ignore[no-untyped-call,unused-ignore]
        self._copies: dict[int, tuple[Tensor, Tensor]] = {}

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        if func is torch.Tensor.cuda:
            return self._local(args[0])
        if func is torch.Tensor.to:
            args = ["cpu" if isinstance(arg, str | torch.device) else arg for arg in args]
        if kwargs.get("device") is not None:
            kwargs["device"] = "cpu"
        if self._drops_casts and func in (torch.Tensor.half, torch.Tensor.bfloat16):
            func = torch.Tensor.double
        if func is torch.Tensor.view and isinstance(args[-1], torch.dtype):
            return func(args[0].cpu(), args[-1])  # the width matters
        return func(*map(self._local, args), **{name: self._local(value) for name, value in kwargs.items()})

    def _local(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(self._local, value))
        if isinstance(value, torch.dtype) and self._drops_casts and value in _HALVES:
            return torch.float64
        if not isinstance(value, torch.Tensor) or (value.is_cpu and not (self._widens and value.dtype in _WIDER)):
            return value
        if id(value) not in self._copies:
            self._copies[id(value)] = value, self._copy(value)
        return self._copies[id(value)][1]

    def _copy(self, tensor: Tensor) -> Tensor:
        if not tensor.is_cpu:
            with _disable_current_modes():
                tensor = tensor.detach().cpu()
        return tensor.to(_WIDER.get(tensor.dtype, tensor.dtype)) if self._widens else tensor
