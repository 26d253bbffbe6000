"""Layers with their gradients. Each is its own reference: kassay runs it in f64, and the kernel's side in f32."""

import torch
from torch import Tensor


def leaves(*tensors: Tensor) -> list[Tensor]:
    return [tensor.detach().requires_grad_() for tensor in tensors]


def rms_norm(x: Tensor, w: Tensor, dy: Tensor) -> tuple[Tensor, ...]:
    x, w = leaves(x, w)
    y = x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * w
    return y.detach(), *torch.autograd.grad(y, (x, w), dy)


def attention(q: Tensor, k: Tensor, v: Tensor, dy: Tensor) -> tuple[Tensor, ...]:
    q, k, v = leaves(q, k, v)
    steps = torch.arange(q.shape[-2], device=q.device)
    scores = (q @ k.mT / 8).masked_fill(steps[:, None] < steps, -torch.inf)
    y = scores.softmax(-1) @ v
    return y.detach(), *torch.autograd.grad(y, (q, k, v), dy)


def recurrence(x: Tensor, gate: Tensor, dy: Tensor) -> tuple[Tensor, ...]:
    x, gate = leaves(x, gate)
    states = [torch.zeros_like(x[0])]
    for value, decay in zip(x, gate.sigmoid(), strict=True):
        states.append(decay * states[-1] + value)
    y = torch.stack(states[1:])
    return y.detach(), *torch.autograd.grad(y, (x, gate), dy)
