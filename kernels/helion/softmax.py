"""Row softmax, as a plain function that writes into its second argument."""

import helion.language as hl
import torch


def softmax(x: torch.Tensor, y: torch.Tensor) -> None:
    for rows in hl.tile(x.size(0)):
        values = x[rows, :].to(torch.float32)
        weights = torch.exp(values - torch.amax(values, dim=1, keepdim=True))
        y[rows, :] = (weights / torch.sum(weights, dim=1, keepdim=True)).to(y.dtype)
