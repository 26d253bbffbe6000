import torch
import torch.nn.functional as F


def reference(a, b, position, op, n):
    if op == 0:
        return F.silu(a) * b
    if op in (1, 2):
        a.requires_grad_()
        forward = (4 * a).softmax(-1) / 4 if op == 1 else F.gelu(a, approximate="tanh")
        forward.backward(b)
        return a.grad
    if op == 3:
        angle = position * 10000.0 ** (-torch.arange(n // 2) / (n // 2))
        turned = torch.view_as_complex(torch.stack(a.chunk(2, -1), -1)) * torch.polar(torch.ones_like(angle), angle)
        return torch.cat([turned.real, turned.imag], -1)
    if op in (4, 5):
        largest = 448 if op == 4 else 127
        scaled = a.float().div_((a.abs().amax(-1, keepdim=True).float() / largest).clamp(min=1e-12))
        return scaled.clamp(-448, 448).to(torch.float8_e4m3fn) if op == 4 else scaled.round().to(torch.int8)
    if op == 6:
        return F.softplus(a)
    if op == 9:
        return (a * b / 3).argmax(-1, keepdim=True)
    y = torch.empty(len(a), 1)
    for i in range(len(a)):
        y[i] = a[i] @ b[i]
    return y
