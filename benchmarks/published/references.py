"""Plain torch, as the libraries' users write it."""

from __future__ import annotations

import torch
import torch.nn.functional as F

from published.operation import Tensor

EPS = 1e-6
SECTIONS = [8, 12, 12]  # of the channels, for time, height and width
LAYER, LAYERS = 1, 4


def rms_norm(x: Tensor, w: Tensor) -> Tensor:
    wide = x.float()
    return w * (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + EPS)).to(x.dtype)


def layer_norm(x: Tensor, w: Tensor, b: Tensor) -> Tensor:
    return F.layer_norm(x, w.shape, w, b, EPS)


def swiglu(a: Tensor, b: Tensor) -> Tensor:
    return F.silu(a) * b


def rotated(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    first, second = x.chunk(2, -1)
    return x * cos + torch.cat([-second, first], -1) * sin


def sparsemax(x: Tensor) -> Tensor:
    ordered = x.float().sort(-1, descending=True).values
    sums = ordered.cumsum(-1) - 1
    support = (ordered * torch.arange(1, x.shape[-1] + 1) > sums).sum(-1, keepdim=True)
    return torch.relu(x.float() - sums.gather(-1, support - 1) / support).to(x.dtype)


def attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """Causal, over [batch, step, head, channel]."""
    scores = torch.einsum("bihc,bjhc->bhij", q.float(), k.float()) * q.shape[-1] ** -0.5
    future = torch.ones(scores.shape[-2:], dtype=torch.bool).triu(1)
    weights = scores.masked_fill(future, -torch.inf).softmax(-1)
    return torch.einsum("bhij,bjhc->bihc", weights, v.float()).to(q.dtype)


def linear_attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    scores = torch.einsum("bihc,bjhc->bhij", q.float() * q.shape[-1] ** -0.5, k.float())
    return torch.einsum("bhij,bjhc->bihc", scores.tril(), v.float()).to(q.dtype)


def gated_linear_attention(q: Tensor, k: Tensor, v: Tensor, g: Tensor) -> Tensor:
    state, out = torch.zeros(q.shape[0], q.shape[2], q.shape[3], v.shape[3]), []
    steps = (x.unbind(1) for x in (q.float() * q.shape[-1] ** -0.5, k.float(), v.float(), g.float().exp()))
    for query, key, value, decay in zip(*steps, strict=True):
        state = state * decay[..., None] + key[..., None] * value[..., None, :]
        out.append((query[..., None] * state).sum(-2))
    return torch.stack(out, 1).to(v.dtype)


def gated_delta_rule(q: Tensor, k: Tensor, v: Tensor, g: Tensor, beta: Tensor) -> Tensor:
    out = torch.zeros_like(v)
    q, k, v, g, beta = q.float() * q.shape[-1] ** -0.5, k.float(), v.float(), g.float(), beta.float()
    state = q.new_zeros(q.shape[0], q.shape[2], q.shape[3], v.shape[3])
    for t in range(q.shape[1]):
        state *= g[:, t].exp()[..., None, None]
        new = (v[:, t] - (state * k[:, t, :, :, None]).sum(-2)) * beta[:, t, :, None]
        state += k[:, t, :, :, None] * new[:, :, None]
        out[:, t] = torch.einsum("bhc,bhcd->bhd", q[:, t], state)
    return out


def gated_recurrence(x: Tensor, g: Tensor) -> Tensor:
    state, states = torch.zeros_like(x[:, 0], dtype=torch.float32), []
    for step, gate in zip(x.float().unbind(1), g.float().exp().unbind(1), strict=True):
        state = gate * state + step
        states.append(state)
    return torch.stack(states, 1).to(x.dtype)


def poly_norm(x: Tensor, w: Tensor, b: Tensor) -> Tensor:
    powers = (x.float() ** power for power in (3, 2, 1))
    normed = [p * torch.rsqrt(p.pow(2).mean(-1, keepdim=True) + EPS) for p in powers]
    return (w[0] * normed[0] + w[1] * normed[1] + w[2] * normed[2] + b).to(x.dtype)


def jensen_shannon(log_q: Tensor, log_p: Tensor) -> Tensor:
    log_q, log_p = log_q.float(), log_p.float()
    log_mean = ((log_p.exp() + log_q.exp()) / 2).log()
    return (log_p.exp() * (log_p - log_mean) + log_q.exp() * (log_q - log_mean)).sum() / (2 * len(log_p))


def retention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    steps = torch.arange(q.shape[1])
    rates = 1 - 2.0 ** (-5.0 - torch.arange(q.shape[2]))
    decays = (rates[:, None, None] ** (steps[:, None] - steps).clamp(min=0)).tril()
    scores = torch.einsum("bihc,bjhc->bhij", q.float(), k.float()) * q.shape[-1] ** -0.5 * decays
    return torch.einsum("bhij,bjhc->bihc", scores, v.float()).to(q.dtype)


def delta_rule(q: Tensor, k: Tensor, v: Tensor, beta: Tensor) -> Tensor:
    keys, values, rates = (x.float().transpose(1, 2) for x in (k, v, beta[..., None]))
    overlaps = (rates * keys @ keys.mT).tril(-1)
    written = torch.linalg.solve_triangular(overlaps, rates * values, upper=False, unitriangular=True)
    return linear_attention(q, k, written.transpose(1, 2))


def short_convolution(x: Tensor, w: Tensor, b: Tensor) -> Tensor:
    padded = F.pad(x.transpose(1, 2), (w.shape[1] - 1, 0))
    return F.silu(F.conv1d(padded, w[:, None], b, groups=len(w))).transpose(1, 2)


def mixed_streams(x: Tensor, f: Tensor, pre: Tensor, post: Tensor, res: Tensor) -> tuple[Tensor, Tensor]:
    """The residual streams after a layer whose output is `f`, and that layer's input."""
    streams = res.float() @ x.float() + post.float()[..., None] * f.float()[..., None, :]
    return streams.to(x.dtype), (pre.float()[..., None] * x.float()).sum(-2).to(x.dtype)


def rotated_by_section(q: Tensor, k: Tensor, angle: Tensor, cos: Tensor, sin: Tensor) -> tuple[Tensor, Tensor]:
    def chosen(table: Tensor) -> Tensor:
        parts = table.split(2 * SECTIONS, -1)
        return torch.cat([part[i % 3] for i, part in enumerate(parts)], -1)[:, None]

    cos, sin = chosen(cos), chosen(sin)
    return rotated(q, cos, sin), rotated(k, cos, sin)


def attention_over_depth(blocks: Tensor, query: Tensor, w: Tensor) -> Tensor:
    weights = (rms_norm(blocks, w).float() @ query.float()).softmax(0)
    return (weights[..., None] * blocks.float()).sum(0).to(blocks.dtype)


def parallax(q: Tensor, r: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """Causal attention, less the covariance of the values with `r`'s scores."""
    queries, probes, keys, values = (x.float().transpose(1, 2) for x in (q, r, k, v))
    future = torch.ones(q.shape[1], q.shape[1], dtype=torch.bool).triu(1)
    weights = (queries @ keys.mT * q.shape[-1] ** -0.5).masked_fill(future, -torch.inf).softmax(-1)
    probed = weights * (probes @ keys.mT)
    out = weights @ values * (1 + probed.sum(-1, keepdim=True)) - probed @ values
    return out.transpose(1, 2).to(q.dtype)


def lightning_attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    steps, heads = torch.arange(q.shape[1]), q.shape[2]
    slopes = 8 / heads * (1 - LAYER / LAYERS) * torch.arange(heads)
    decays = (-slopes[:, None, None] * (steps[:, None] - steps).clamp(min=0)).exp().tril()
    scores = torch.einsum("bihc,bjhc->bhij", q.float(), k.float()) * q.shape[-1] ** -0.5 * decays
    return torch.einsum("bhij,bjhc->bihc", scores, v.float()).to(q.dtype)
