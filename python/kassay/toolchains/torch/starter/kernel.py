"""y = A x, as any function of torch tensors."""

import torch


def matvec(a: torch.Tensor, x: torch.Tensor, compiled: bool) -> torch.Tensor:
    def sum_rows(a: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
        return (a.float() * x.float()).sum(dim=1)

    return torch.compile(sum_rows)(a, x) if compiled else sum_rows(a, x)
