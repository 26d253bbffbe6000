"""Ten operations that were chosen after the method was last changed. Their tolerances are as in development.py."""

from __future__ import annotations

import torch
import torch.nn.functional as F

from published import references as plain
from published.development import HALVES, HEADS, LABELS, NORM, QKV, ROW, ROWS, fla_mixer, liger, own
from published.operation import Operation, Tensor, allclose, error_ratio, imported
from published.references import EPS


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
    return plain.linear_attention(q, k, written.transpose(1, 2))


def short_convolution(x: Tensor, w: Tensor, b: Tensor) -> Tensor:
    padded = F.pad(x.transpose(1, 2), (w.shape[1] - 1, 0))
    return F.silu(F.conv1d(padded, w[:, None], b, groups=len(w))).transpose(1, 2)


OPERATIONS = [
    Operation(
        "liger_poly_norm", liger("poly_norm", EPS), poly_norm, {"x": ROWS, "w": (3,), "b": ()}, "x w b",
        allclose(f32=(3e-4, 1e-6), bf16=(6e-1, 5e-2)),
    ),
    Operation(
        "liger_jsd", liger("jsd"), jensen_shannon, {"q": ROWS, "p": ROWS}, "q",
        allclose(f32=(1e-7, 1e-6), f16=(1e-3, 1e-3), bf16=(1e-7, 5e-2)),
        {name: {"value": f"log_softmax({name})"} for name in "qp"},
    ),
    Operation(
        "liger_relu_squared", liger("relu_squared"), lambda x: F.relu(x).square(), {"x": ROWS}, "x",
        allclose(f32=(1e-5, 1e-5), bf16=(1e-1, 5e-2)),
    ),
    Operation(
        "fla_retention", fla_mixer("retention", "chunk_retention"), retention, QKV, "q k v", error_ratio(0.005),
        cost=4,
    ),
    Operation(
        "fla_delta_rule", fla_mixer("delta_rule", "chunk_delta_rule"), delta_rule, {**QKV, "beta": HEADS[:3]},
        "q k v beta", error_ratio(0.008), {"k": {"value": "rms_norm(k) / 8"}, "beta": {"min": 0, "max": 1}}, HALVES,
        cost=4,
    ),
    Operation(
        "fla_rms_norm_gated",
        lambda x, g, w: imported("fla.modules.norm.fused_norm_gate", "rms_norm_gated")(x, g, w, None),
        lambda x, g, w: plain.rms_norm(x, w) * F.silu(g), {"x": ROWS, "g": ROWS, "w": ROW}, "x g w", error_ratio(0.001),
    ),
    Operation(
        "fla_causal_conv1d",
        lambda *tensors: imported("fla.modules.causal_conv1d.ops", "causal_conv1d")(*tensors, activation="silu")[0],
        short_convolution, {"x": (2, 75, 64), "w": (64, 4), "b": (64,)}, "x w b", error_ratio(0.001), cost=2,
    ),
    Operation(
        "fla_cross_entropy",
        lambda x, label: imported("fla.modules.fused_cross_entropy.ops", "cross_entropy_loss")(x, label, 0.1)[0],
        lambda x, label: F.cross_entropy(x.float(), label, reduction="none", label_smoothing=0.1),
        {"x": (37, 500), "label": (37,)}, "x", error_ratio(0.01), {"label": LABELS},
    ),
    own("torch_batch_norm", lambda x, w, b: F.batch_norm(x, None, None, w, b, training=True), NORM, "x w b"),
    own("torch_logsumexp", lambda x: x.logsumexp(-1), {"x": ROWS}, "x"),
]  # fmt: skip
