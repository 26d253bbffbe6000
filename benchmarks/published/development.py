"""The fifty operations that were in view while the method was made.

Each tolerance is that of the library's main test of the operation, as of August 2026; where it has a wider one for
gradients, that one. PyTorch's operations get the defaults of torch.testing.assert_close.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from published import references as plain
from published.operation import Operation, Tensor, allclose, error_ratio, imported
from published.references import EPS

ROWS, ROW = (37, 320), (320,)
HEADS, CHUNKS = (1, 136, 1, 64), (1, 72, 1, 32)
HALVES = ("bf16", "f16")
LABELS = {"dtype": "i64", "min": 0, "max": 499}
LOG_GATE = {"min": -1, "max": 0}
WEIGHTS = {"min": 0, "max": 1}
PYTORCH = allclose(f32=(1e-5, 1.3e-6), f16=(1e-5, 1e-3), bf16=(1e-5, 1.6e-2))


def liger(name: str, *constants: object, **keywords: object) -> Callable[..., Any]:
    function = imported("liger_kernel.transformers.functional", f"liger_{name}")
    return lambda *tensors: function(*tensors, *constants, **keywords)


def fla_mixer(module: str, name: str, **keywords: object) -> Callable[..., Any]:
    """Without the final state."""
    return lambda *tensors: imported(f"fla.ops.{module}", name)(*tensors, **keywords)[0]


def torch_attention(backend: SDPBackend) -> Callable[..., Any]:
    def kernel(*tensors: Tensor) -> Tensor:
        with sdpa_kernel(backend):
            return F.scaled_dot_product_attention(*(x.transpose(1, 2) for x in tensors), is_causal=True).transpose(1, 2)

    return kernel


def own(name: str, function: Callable[..., Any], inputs: dict[str, Any], gradients: str, **more: Any) -> Operation:
    """A function of PyTorch's, against itself."""
    return Operation(name, function, function, inputs, gradients, PYTORCH, **more)


def in_both_halves(function: str) -> dict[str, Any]:
    return {"value": f"{function}(concatenate([angle, angle], axis=-1))"}


QKV = {"q": HEADS, "k": HEADS, "v": HEADS}
NORM = {"x": ROWS, "w": ROW, "b": ROW}
OPERATIONS = [
    Operation(
        "liger_rms_norm", liger("rms_norm", EPS), plain.rms_norm, {"x": ROWS, "w": ROW}, "x w",
        allclose(f32=(1e-4, 1e-6), bf16=(2e-1, 2e-2)),
    ),
    Operation(
        "liger_fused_add_rms_norm", liger("fused_add_rms_norm", EPS),
        lambda x, r, w: (plain.rms_norm(x + r, w), x + r), {"x": ROWS, "r": ROWS, "w": ROW}, "x r w",
        allclose(f32=(1e-4, 1e-6), bf16=(2e-1, 2e-2)),
    ),
    Operation(
        "liger_layer_norm", liger("layer_norm", EPS), plain.layer_norm, NORM, "x w b",
        allclose(f32=(1e-5, 1e-5), bf16=(2e-2, 2e-2)),
    ),
    Operation(
        "liger_group_norm", liger("group_norm", 12, 4, EPS), lambda x, w, b: F.group_norm(x, 4, w, b, EPS),
        {"x": (3, 12, 256), "w": (12,), "b": (12,)}, "x w b", allclose(f32=(1e-4, 1e-4)),
    ),
    Operation(
        "liger_dyt", liger("dyt"), lambda x, alpha, w, b: w * torch.tanh(alpha * x) + b,
        {"x": ROWS, "alpha": (1,), "w": ROW, "b": ROW}, "x alpha w b", allclose(f32=(1e-5, 1e-5), bf16=(1e-8, 5e-2)),
    ),
    Operation(
        "liger_swiglu", liger("swiglu"), plain.swiglu, {"a": ROWS, "b": ROWS}, "a b",
        allclose(f32=(1, 1e-5), bf16=(1e4, 1e-2)),
    ),
    Operation(
        "liger_geglu", liger("geglu"), lambda a, b: F.gelu(a, approximate="tanh") * b, {"a": ROWS, "b": ROWS}, "a b",
        allclose(f32=(1e-5, 1e-5), bf16=(1e-2, 1e-2)),
    ),
    Operation(
        "liger_softmax", liger("softmax"), lambda x: x.softmax(-1), {"x": ROWS}, "x",
        allclose(f32=(1e-5, 1e-5), bf16=(5e-2, 5e-2)),
    ),
    Operation("liger_sparsemax", liger("sparsemax"), plain.sparsemax, {"x": ROWS}, "x", allclose(f32=(1e-5, 1e-5))),
    Operation(
        "liger_rope", lambda q, k, angle, cos, sin: liger("rope")(q, k, cos, sin),
        lambda q, k, angle, cos, sin: (plain.rotated(q, cos, sin), plain.rotated(k, cos, sin)),
        {"q": (1, 4, 37, 64), "k": (1, 2, 37, 64), "angle": (1, 37, 32), "cos": (1, 37, 64), "sin": (1, 37, 64)},
        "q k", allclose(f32=(1e-5, 1e-5), f16=(1e-2, 1e-5), bf16=(1e-1, 1e-5)),
        {"angle": {"min": -3, "max": 3}, "cos": in_both_halves("cos"), "sin": in_both_halves("sin")},
    ),
    Operation(
        "liger_cross_entropy", liger("cross_entropy"), lambda x, label: F.cross_entropy(x.float(), label),
        {"x": (37, 500), "label": (37,)}, "x", allclose(f32=(1e-8, 1e-6), bf16=(1e-8, 5e-2)), {"label": LABELS},
    ),
    Operation(
        "liger_fused_linear_cross_entropy", liger("fused_linear_cross_entropy"),
        lambda x, w, label: F.cross_entropy(F.linear(x, w).float(), label),
        {"x": (37, 64), "w": (500, 64), "label": (37,)}, "x w", allclose(f32=(1e-5, 5e-4), bf16=(5e-3, 5e-2)),
        {"w": {"value": "w / 8"}, "label": LABELS},
    ),
    Operation(
        "liger_kl_div", liger("kl_div", reduction="batchmean"), lambda x, p: F.kl_div(x, p, reduction="batchmean"),
        {"x": ROWS, "p": ROWS}, "x", allclose(f32=(1e-8, 1e-6), f16=(1e-3, 1e-3), bf16=(1e-8, 5e-2)),
        {"x": {"value": "log_softmax(x)"}, "p": {"value": "softmax(p)"}},
    ),
    Operation(
        "liger_tvd", liger("tvd", reduction="batchmean"), lambda p, q: (p - q).abs().sum() / (2 * len(p)),
        {"p": ROWS, "q": ROWS}, "p", allclose(f32=(1e-8, 1e-6), f16=(1e-1, 1e-2), bf16=(1e-8, 1e-6)),
        {"p": {"value": "softmax(p)"}, "q": {"value": "softmax(q)"}},
    ),
    Operation(
        "liger_poly_norm", liger("poly_norm", EPS), plain.poly_norm, {"x": ROWS, "w": (3,), "b": ()}, "x w b",
        allclose(f32=(3e-4, 1e-6), bf16=(6e-1, 5e-2)),
    ),
    Operation(
        "liger_jsd", liger("jsd"), plain.jensen_shannon, {"q": ROWS, "p": ROWS}, "q",
        allclose(f32=(1e-7, 1e-6), f16=(1e-3, 1e-3), bf16=(1e-7, 5e-2)),
        {name: {"value": f"log_softmax({name})"} for name in "qp"},
    ),
    Operation(
        "liger_relu_squared", liger("relu_squared"), lambda x: F.relu(x).square(), {"x": ROWS}, "x",
        allclose(f32=(1e-5, 1e-5), bf16=(1e-1, 5e-2)),
    ),
    Operation(
        "fla_attention", imported("fla.ops.attn", "parallel_attn"), plain.attention, QKV, "q k v", error_ratio(0.005),
        cost=4,
    ),
    Operation(
        "fla_linear_attention", fla_mixer("linear_attn", "chunk_linear_attn", normalize=False),
        plain.linear_attention, QKV, "q k v", error_ratio(0.001), cost=4,
    ),
    Operation(
        "fla_gla", fla_mixer("gla", "chunk_gla"), plain.gated_linear_attention, dict.fromkeys("qkvg", CHUNKS),
        "q k v g", error_ratio(0.005), {"g": LOG_GATE}, cost=12,
    ),
    # fla refuses this backward on Hopper under Triton 3.6, and its solver takes f32 as tf32.
    Operation(
        "fla_gated_delta_rule", fla_mixer("gated_delta_rule", "chunk_gated_delta_rule"), plain.gated_delta_rule,
        {**dict.fromkeys("qkv", CHUNKS), "g": CHUNKS[:3], "beta": CHUNKS[:3]}, "", error_ratio(0.005),
        {"k": {"value": "rms_norm(k) / sqrt(32)"}, "g": LOG_GATE, "beta": {"min": 0, "max": 1}}, HALVES, cost=4,
    ),
    Operation(
        "fla_hgrn", fla_mixer("hgrn", "chunk_hgrn"), plain.gated_recurrence, {"x": (1, 136, 64), "g": (1, 136, 64)},
        "x g", error_ratio(0.005), {"g": LOG_GATE}, cost=4,
    ),
    Operation(
        "fla_l2norm", imported("fla.modules.norm.l2norm", "l2norm"),
        lambda x: (x.float() * torch.rsqrt(x.float().pow(2).sum(-1, keepdim=True) + EPS)).to(x.dtype),
        {"x": ROWS}, "x", error_ratio(0.005),
    ),
    Operation(
        "fla_rms_norm", lambda x, w: imported("fla.modules.norm.layernorm", "rms_norm")(x, w, None, eps=EPS),
        plain.rms_norm, {"x": ROWS, "w": ROW}, "x w", error_ratio(0.001),
    ),
    Operation(
        "fla_swiglu", imported("fla.modules.activations", "swiglu"), plain.swiglu, {"a": ROWS, "b": ROWS}, "a b",
        error_ratio(0.001),
    ),
    Operation(
        "fla_retention", fla_mixer("retention", "chunk_retention"), plain.retention, QKV, "q k v",
        error_ratio(0.005), cost=4,
    ),
    Operation(
        "fla_delta_rule", fla_mixer("delta_rule", "chunk_delta_rule"), plain.delta_rule, {**QKV, "beta": HEADS[:3]},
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
        plain.short_convolution, {"x": (2, 75, 64), "w": (64, 4), "b": (64,)}, "x w b", error_ratio(0.001), cost=2,
    ),
    Operation(
        "fla_cross_entropy",
        lambda x, label: imported("fla.modules.fused_cross_entropy.ops", "cross_entropy_loss")(x, label, 0.1)[0],
        lambda x, label: F.cross_entropy(x.float(), label, reduction="none", label_smoothing=0.1),
        {"x": (37, 500), "label": (37,)}, "x", error_ratio(0.01), {"label": LABELS},
    ),
    Operation(
        "torch_flash_attention", torch_attention(SDPBackend.FLASH_ATTENTION), plain.attention, QKV, "q k v", PYTORCH,
        dtypes=HALVES,
    ),
    Operation(
        "torch_efficient_attention", torch_attention(SDPBackend.EFFICIENT_ATTENTION), plain.attention, QKV, "q k v",
        PYTORCH,
    ),
    Operation(
        "torch_cudnn_attention", torch_attention(SDPBackend.CUDNN_ATTENTION), plain.attention,
        dict.fromkeys("qkv", (1, 128, 1, 64)), "q k v", PYTORCH, dtypes=HALVES,
    ),
    own("torch_layer_norm", plain.layer_norm, NORM, "x w b"),
    own("torch_linear", F.linear, {"x": ROWS, "w": (48, 320), "b": (48,)}, "x w b"),
    own("torch_conv1d", F.conv1d, {"x": (2, 16, 150), "w": (24, 16, 5), "b": (24,)}, "x w b"),
    own("torch_gelu", F.gelu, {"x": ROWS}, "x"),
    own("torch_log_softmax", lambda x: x.log_softmax(-1), {"x": ROWS}, "x"),
    own("torch_batch_norm", lambda x, w, b: F.batch_norm(x, None, None, w, b, training=True), NORM, "x w b"),
    own("torch_logsumexp", lambda x: x.logsumexp(-1), {"x": ROWS}, "x"),
    Operation(
        "liger_mhc_apply", liger("mhc_apply", return_x_in=True), plain.mixed_streams,
        {"x": (1, 37, 4, 64), "f": (1, 37, 64), "pre": (1, 37, 4), "post": (1, 37, 4), "res": (1, 37, 4, 4)},
        "x f pre post res", allclose(f16=(2e-2, 2e-2), bf16=(5e-2, 5e-2), f32=(2e-3, 2e-3)),
        dict.fromkeys(("pre", "post", "res"), WEIGHTS), cost=3,
    ),
    Operation(
        "liger_qwen2vl_mrope", lambda q, k, angle, cos, sin: liger("qwen2vl_mrope", plain.SECTIONS)(q, k, cos, sin),
        plain.rotated_by_section,
        {"q": (1, 4, 37, 64), "k": (1, 2, 37, 64), "angle": (3, 1, 37, 32), "cos": (3, 1, 37, 64),
         "sin": (3, 1, 37, 64)},
        "q k", allclose(f32=(1e-5, 1e-5), bf16=(1e-1, 1e-5)),
        {"angle": {"min": -3, "max": 3}, "cos": in_both_halves("cos"), "sin": in_both_halves("sin")},
    ),
    Operation(
        "liger_attn_res", liger("attn_res", EPS), plain.attention_over_depth,
        {"blocks": (3, 1, 37, 123), "query": (123,), "w": (123,)}, "blocks query w",
        allclose(f32=(1e-3, 1e-4), f16=(5e-2, 5e-3), bf16=(2e-1, 2e-2)), {"query": {"value": "query / 50"}},
    ),
    Operation(
        "fla_parallax", imported("fla.ops.parallax", "parallel_parallax"), plain.parallax,
        dict.fromkeys("qrkv", HEADS), "q r k v", error_ratio(0.005, bf16=0.02), dtypes=HALVES, cost=4,
    ),
    # Two heads, since the first does not decay.
    Operation(
        "fla_lightning_attention",
        fla_mixer("lightning_attn", "chunk_lightning_attn", layer_idx=plain.LAYER, num_layers=plain.LAYERS),
        plain.lightning_attention, dict.fromkeys("qkv", (1, 72, 2, 32)), "q k v", error_ratio(0.005), cost=4,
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
