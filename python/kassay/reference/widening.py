"""Keeps a PyTorch reference in fp64."""

from typing import Any

import torch
from torch.overrides import TorchFunctionMode


class Float32IsFloat64(TorchFunctionMode):  # type: ignore[misc,unused-ignore]
    """References say `.float()` to gain precision over f16. On fp64 inputs it would lose the digits that judge f32."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.Tensor.float:
            func = torch.Tensor.double
        # A view reinterprets bits, so the width matters. A parameter's own methods must act on it, not on a copy.
        elif func is torch.Tensor.view or (args and isinstance(args[0], torch.nn.Parameter) and _is_own_method(func)):
            return func(*args, **(kwargs or {}))
        named = {name: _widened(value) for name, value in (kwargs or {}).items()}
        return func(*map(_widened, args), **named)


def _is_own_method(func: Any) -> bool:
    name = getattr(func, "__name__", "")
    return name in ("__get__", "__set__", "__setitem__") or (name.endswith("_") and not name.endswith("__"))


def _widened(value: Any) -> Any:
    if isinstance(value, torch.nn.Parameter) and value.dtype is torch.float32:
        return value.double()
    return torch.float64 if value is torch.float32 else value
