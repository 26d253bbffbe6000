"""What any working torch.compile compiles."""

import torch


def _copy(x: torch.Tensor, y: torch.Tensor) -> None:
    y.copy_(x)


def copy(x: torch.Tensor, y: torch.Tensor) -> None:
    torch.compile(_copy)(x, y)
