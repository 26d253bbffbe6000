"""Liger's RMS norm, called as layers.py's is."""

import torch
from liger_kernel.ops.rms_norm import LigerRMSNormFunction
from torch import Tensor


def kernel(x: Tensor, w: Tensor, dy: Tensor) -> tuple[Tensor, ...]:
    x, w = x.detach().requires_grad_(), w.detach().requires_grad_()
    y = LigerRMSNormFunction.apply(x, w, 1e-6)
    return y.detach(), *torch.autograd.grad(y, (x, w), dy)
