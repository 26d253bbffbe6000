"""What any working Helion compiles."""

import helion.language as hl
import torch


def copy(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    for tile in hl.tile(x.size(0)):
        y[tile] = x[tile]
    return y
