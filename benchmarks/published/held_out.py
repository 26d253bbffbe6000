"""Ten operations that kassay first met after the method was last changed.

They are the first names, in the order of their SHA-256 digests, of four lists: three of
liger_kernel.transformers.functional, two of fla.ops, two of fla.modules and three of torch.nn.functional. A name was
passed over if development.py has that library's form of the operation, if the library has no test of it or its test
file had given one already, or if it has no backward on Hopper under Triton 3.6.

Tolerances are as in development.py. Where a test has a wider one for gradients, that is the one here.
"""

from __future__ import annotations

import torch
import torch.nn.functional as F

from published import references as plain
from published.development import HALVES, HEADS, NORM, ROW, ROWS, fla_mixer, in_both_halves, liger, own
from published.operation import Operation, Tensor, allclose, error_ratio, imported
from published.references import EPS

SECTIONS = [8, 12, 12]  # of the channels, for time, height and width
LAYER, LAYERS = 1, 4
WEIGHTS = {"min": 0, "max": 1}


def mixed_streams(x: Tensor, f: Tensor, pre: Tensor, post: Tensor, res: Tensor) -> tuple[Tensor, Tensor]:
    """The residual streams after a layer whose output is `f`, and that layer's input."""
    streams = res.float() @ x.float() + post.float()[..., None] * f.float()[..., None, :]
    return streams.to(x.dtype), (pre.float()[..., None] * x.float()).sum(-2).to(x.dtype)


def rotated_by_section(q: Tensor, k: Tensor, angle: Tensor, cos: Tensor, sin: Tensor) -> tuple[Tensor, Tensor]:
    def chosen(table: Tensor) -> Tensor:
        parts = table.split(2 * SECTIONS, -1)
        return torch.cat([part[i % 3] for i, part in enumerate(parts)], -1)[:, None]

    cos, sin = chosen(cos), chosen(sin)
    return plain.rotated(q, cos, sin), plain.rotated(k, cos, sin)


def attention_over_depth(blocks: Tensor, query: Tensor, w: Tensor) -> Tensor:
    weights = (plain.rms_norm(blocks, w).float() @ query.float()).softmax(0)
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


OPERATIONS = [
    Operation(
        "liger_mhc_apply", liger("mhc_apply", return_x_in=True), mixed_streams,
        {"x": (1, 37, 4, 64), "f": (1, 37, 64), "pre": (1, 37, 4), "post": (1, 37, 4), "res": (1, 37, 4, 4)},
        "x f pre post res", allclose(f16=(2e-2, 2e-2), bf16=(5e-2, 5e-2), f32=(2e-3, 2e-3)),
        dict.fromkeys(("pre", "post", "res"), WEIGHTS), cost=3,
    ),
    Operation(
        "liger_qwen2vl_mrope", lambda q, k, angle, cos, sin: liger("qwen2vl_mrope", SECTIONS)(q, k, cos, sin),
        rotated_by_section,
        {"q": (1, 4, 37, 64), "k": (1, 2, 37, 64), "angle": (3, 1, 37, 32), "cos": (3, 1, 37, 64),
         "sin": (3, 1, 37, 64)},
        "q k", allclose(f32=(1e-5, 1e-5), bf16=(1e-1, 1e-5)),
        {"angle": {"min": -3, "max": 3}, "cos": in_both_halves("cos"), "sin": in_both_halves("sin")},
    ),
    Operation(
        "liger_attn_res", liger("attn_res", EPS), attention_over_depth,
        {"blocks": (3, 1, 37, 123), "query": (123,), "w": (123,)}, "blocks query w",
        allclose(f32=(1e-3, 1e-4), f16=(5e-2, 5e-3), bf16=(2e-1, 2e-2)), {"query": {"value": "query / 50"}},
    ),
    Operation(
        "fla_parallax", imported("fla.ops.parallax", "parallel_parallax"), parallax, dict.fromkeys("qrkv", HEADS),
        "q r k v", error_ratio(0.005, bf16=0.02), dtypes=HALVES, cost=4,
    ),
    # Two heads, since the first does not decay.
    Operation(
        "fla_lightning_attention",
        fla_mixer("lightning_attn", "chunk_lightning_attn", layer_idx=LAYER, num_layers=LAYERS), lightning_attention,
        dict.fromkeys("qkv", (1, 72, 2, 32)), "q k v", error_ratio(0.005), cost=4,
    ),
    Operation(
        "fla_layer_norm_gated", imported("fla.modules.norm.fused_norm_gate", "layer_norm_gated"),
        lambda x, g, w, b: plain.layer_norm(x, w, b) * F.silu(g), {"x": ROWS, "g": ROWS, "w": ROW, "b": ROW},
        "x g w b", error_ratio(0.001),
    ),
    Operation(
        "fla_group_norm",
        lambda *tensors: imported("fla.modules.norm.layernorm", "group_norm")(*tensors, eps=EPS, num_groups=4),
        lambda x, w, b: F.group_norm(x, 4, w, b, EPS), NORM, "x w b", error_ratio(0.001),
    ),
    own("torch_conv_transpose1d", F.conv_transpose1d, {"x": (2, 16, 150), "w": (16, 24, 5), "b": (24,)}, "x w b"),
    own("torch_pairwise_distance", F.pairwise_distance, {"a": ROWS, "b": ROWS}, "a b"),
    own("torch_avg_pool3d", lambda x: F.avg_pool3d(x, 3, stride=2), {"x": (2, 3, 9, 13, 17)}, "x"),
]  # fmt: skip
