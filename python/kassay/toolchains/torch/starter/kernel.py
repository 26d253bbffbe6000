"""y = A x, a tile of columns at a time. Any function of torch tensors will do, also one under torch.compile."""

import torch


def matvec(a: torch.Tensor, x: torch.Tensor, tile: int) -> torch.Tensor:
    y = torch.zeros(len(a), device=a.device)
    for start in range(0, len(x), tile):
        y += a[:, start : start + tile].float() @ x[start : start + tile].float()
    return y
