"""The gradients of gated linear attention, with the inputs and the tolerance of the test that missed a miscompile."""

import pytest
import torch
import triton
import triton.language as tl

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
BATCH, STEPS, HEADS, DIM = 2, 64, 2, 64
SCALE = DIM**-0.5


@triton.jit
def decay_kernel(g, decay, STEPS: tl.constexpr, DIM: tl.constexpr):
    at = tl.program_id(0) * STEPS * DIM + tl.arange(0, STEPS)[:, None] * DIM + tl.arange(0, DIM)[None, :]
    tl.store(decay + at, tl.cumsum(tl.load(g + at), 0))


@triton.jit
def gradients_kernel(q, k, v, decay, do, dq, dk, dv, dg, scale, STEPS: tl.constexpr, DIM: tl.constexpr):
    steps = tl.arange(0, STEPS)
    at = tl.program_id(0) * STEPS * DIM + steps[:, None] * DIM + tl.arange(0, DIM)[None, :]
    causal = steps[:, None] >= steps[None, :]
    fall = tl.exp(tl.load(decay + at))
    queries, keys, d_out = tl.load(q + at) * fall * scale, tl.load(k + at) / fall, tl.load(do + at)
    scores = tl.where(causal, tl.dot(queries, tl.trans(keys), input_precision="ieee"), 0)
    d_scores = tl.where(causal, tl.dot(d_out, tl.trans(tl.load(v + at)), input_precision="ieee"), 0)
    d_queries = tl.dot(d_scores, keys, input_precision="ieee")
    d_keys = tl.dot(tl.trans(d_scores), queries, input_precision="ieee")
    tl.store(dq + at, d_queries * fall * scale)
    tl.store(dk + at, d_keys / fall)
    tl.store(dv + at, tl.dot(tl.trans(scores), d_out, input_precision="ieee"))
    d_decay = d_queries * queries - d_keys * keys
    tl.store(dg + at, tl.sum(d_decay, 0)[None, :] - tl.cumsum(d_decay, 0) + d_decay)


def gla_backward(q, k, v, g, do):
    decay, *gradients = (torch.empty_like(q) for _ in range(5))
    decay_kernel[(BATCH * HEADS,)](g, decay, STEPS, DIM)
    gradients_kernel[(BATCH * HEADS,)](q, k, v, decay, do, *gradients, SCALE, STEPS, DIM)
    return gradients


def reference(q, k, v, g, do):
    q, k, v, g = (one.double().requires_grad_() for one in (q, k, v, g))
    fall = g.cumsum(-2).exp()
    out = ((q * fall * SCALE) @ (k / fall).mT).tril() @ v
    return [one.float() for one in torch.autograd.grad(out, (q, k, v, g), do.double())]


@pytest.mark.parametrize(("atol", "rtol"), [(5e-2, 5e-2), (1e-6, 1e-3)], ids=["original", "tight"])
def test_gla_backward(atol, rtol):
    shape = (BATCH, HEADS, STEPS, DIM)
    q, k, v, do = (torch.randn(shape, device=DEVICE) * 0.1 for _ in range(4))
    g = -torch.rand(shape, device=DEVICE)
    for actual, expected in zip(gla_backward(q, k, v, g, do), reference(q, k, v, g, do), strict=True):
        torch.testing.assert_close(actual, expected, atol=atol, rtol=rtol)
