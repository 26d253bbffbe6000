"""Ten operations that kassay first met after the method was last changed.

They are the first names, in the order of their SHA-256 digests, of four lists: three of
liger_kernel.transformers.functional, two of fla.ops, two of fla.modules and three of torch.nn.functional. A name was
passed over if that library's form of the operation had been tried already, if the library has no test of it or its test
file had given one already, if it is random or needs several GPUs, or if it has no backward on Hopper under Triton 3.6.

Tolerances are as in development.py.
"""

from __future__ import annotations

import math

import torch
import torch.nn.functional as F

from published import references as plain
from published.development import CHUNKS, HALVES, LABELS, LOG_GATE, QKV, ROW, ROWS, WEIGHTS, fla_mixer, liger, own
from published.operation import Operation, Tensor, allclose, error_ratio, imported
from published.references import EPS

HIDDEN, HEAD = (37, 64), (500, 64)
LOSS_TOLERANCE = allclose(f32=(1e-5, 5e-4), bf16=(5e-3, 5e-2))


def log_probabilities(x: Tensor, w: Tensor) -> Tensor:
    return F.linear(x, w).float().log_softmax(-1)


def preconditioned_delta_rule(
    q: Tensor, k: Tensor, v: Tensor, g: Tensor, memory: Tensor, rate: Tensor, beta: Tensor
) -> Tensor:
    """A gated delta rule that writes along each key, scaled against a running mean of the keys' squares."""
    queries, keys = (x.float() * (x.float().square().sum(-1, keepdim=True) + EPS).rsqrt() for x in (q, k))
    steps = torch.arange(q.shape[1])
    ages = memory.float().cumsum(1).transpose(1, 2)
    kept = (ages[..., None] - ages[..., None, :]).masked_fill(steps[:, None] < steps, -torch.inf).exp()
    level = (torch.einsum("bhij,bjhc->bihc", kept, rate.float()[..., None] * keys.square()) + EPS).log() + 0.2
    directions = beta.float()[..., None] * keys * (-math.log(1.5) * level / (1 + level.abs())).exp()
    state, out = torch.zeros(q.shape[0], q.shape[2], q.shape[3], v.shape[3]), []
    by_step = (x.unbind(1) for x in (queries * q.shape[-1] ** -0.5, keys, directions, v.float(), g.float().exp()))
    for query, key, direction, value, decay in zip(*by_step, strict=True):
        state = state * decay[..., None]
        state = state + direction[..., None] * (value - (key[..., None] * state).sum(-2))[..., None, :]
        out.append((query[..., None] * state).sum(-2))
    return torch.stack(out, 1).to(v.dtype)


def taylor_attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    scores = torch.einsum("bihc,bjhc->bhij", q.float() * q.shape[-1] ** -0.5, k.float())
    weights = (1 + scores + scores.square() / 2).tril()
    return torch.einsum("bhij,bjhc->bihc", weights / (weights.sum(-1, keepdim=True) + EPS), v.float()).to(q.dtype)


def self_attention(x: Tensor, w_in: Tensor, b_in: Tensor, w_out: Tensor, b_out: Tensor) -> Tensor:
    settings = (x.shape[-1], 2, w_in, b_in, None, None, False, 0.0, w_out, b_out)
    return F.multi_head_attention_forward(x, x, x, *settings)[0]


OPERATIONS = [
    Operation(
        "liger_modulated_rms_norm", liger("modulated_rms_norm", EPS),
        lambda x, w, scale, shift: plain.rms_norm(x, w) * (1 + scale) + shift,
        {"x": ROWS, "w": ROW, "scale": ROWS, "shift": ROWS}, "x w scale shift",
        allclose(f32=(1e-4, 1e-6), bf16=(1e-1, 2e-2)),
    ),
    Operation(
        "liger_fused_linear_kl_div", liger("fused_linear_kl_div"),
        lambda x, w, p: F.kl_div(log_probabilities(x, w), p.float(), reduction="batchmean"),
        {"x": HIDDEN, "w": HEAD, "p": (37, 500)}, "x w", LOSS_TOLERANCE,
        {"w": {"value": "w / 8"}, "p": {"value": "softmax(p)"}},
    ),
    Operation(
        "liger_fused_linear_jsd", liger("fused_linear_jsd"),
        lambda x, w, t, u: plain.jensen_shannon(log_probabilities(x, w), log_probabilities(t, u)),
        {"x": HIDDEN, "w": HEAD, "t": HIDDEN, "u": HEAD}, "x w", LOSS_TOLERANCE,
        {"w": {"value": "w / 8"}, "u": {"value": "u / 8"}},
    ),
    Operation(
        "fla_preconditioned_kda", fla_mixer("precond_kda", "chunk_precond_kda"), preconditioned_delta_rule,
        dict.fromkeys("qkvg", CHUNKS) | dict.fromkeys(("memory", "rate", "beta"), CHUNKS[:3]),
        "q k v g memory rate beta", error_ratio(0.02),
        {"g": LOG_GATE, "memory": LOG_GATE, "rate": WEIGHTS, "beta": WEIGHTS}, HALVES, cost=12,
    ),
    # Its test compares nothing in the dtypes that it runs, so this is the library's usual tolerance.
    Operation(
        "fla_based", imported("fla.ops.based", "parallel_based"), taylor_attention, QKV, "q k v", error_ratio(0.005),
        dtypes=HALVES, cost=4,
    ),
    Operation(
        "fla_token_shift", imported("fla.modules.token_shift", "token_shift"), lambda x: F.pad(x, (0, 0, 1, -1)) - x,
        {"x": (2, 37, 320)}, "x", error_ratio(0.001),
    ),
    Operation(
        "fla_fused_linear_cross_entropy",
        imported("fla.modules.fused_linear_cross_entropy.ops", "fused_linear_cross_entropy_loss"),
        lambda x, label, w, b: F.cross_entropy(F.linear(x, w, b).float(), label),
        {"x": HIDDEN, "label": (37,), "w": HEAD, "b": (500,)}, "x w b", error_ratio(0.01),
        {"w": {"value": "w / 8"}, "label": LABELS}, cost=2,
    ),
    own("torch_selu", lambda x: F.selu_(x.clone()), {"x": ROWS}, "x"),
    own("torch_affine_grid", lambda theta: F.affine_grid(theta, [6, 1, 17, 23], False), {"theta": (6, 2, 3)}, "theta"),
    own(
        "torch_multi_head_attention", self_attention,
        {"x": (37, 2, 64), "w_in": (192, 64), "b_in": (192,), "w_out": (64, 64), "b_out": (64,)},
        "x w_in b_in w_out b_out", keys={"w_in": {"value": "w_in / 8"}, "w_out": {"value": "w_out / 8"}}, cost=3,
    ),
]  # fmt: skip
