"""Keeps a PyTorch reference in fp64."""

from typing import Any

import torch
from torch.overrides import TorchFunctionMode


class Float32IsFloat64(TorchFunctionMode):  # type: ignore[misc,unused-ignore]
    """References say `.float()` to gain precision over f16. On fp64 inputs it would lose the digits that judge f32."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.Tensor.float:
            func = torch.Tensor.double
        elif func is torch.Tensor.view:  # reinterprets bits, so the width matters
            return func(*args, **(kwargs or {}))
        named = {name: _widened(value) for name, value in (kwargs or {}).items()}
        return func(*map(_widened, args), **named)


def _widened(value: Any) -> Any:
    return torch.float64 if value is torch.float32 else value
