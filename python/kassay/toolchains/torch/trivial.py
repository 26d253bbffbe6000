"""What any working torch.compile compiles."""

import torch


def _copy(x: torch.Tensor, y: torch.Tensor) -> None:
    y.copy_(x)


def copy(x: torch.Tensor, y: torch.Tensor) -> None:
    # Inductor would first try each vector instruction set, in a new Python for each, which can take a minute.
    torch.compile(_copy, options={"cpp.vec_isa_ok": False})(x, y)
