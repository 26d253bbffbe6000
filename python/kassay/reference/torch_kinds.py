"""The kind of each of torch's basic operations. The others are spelled out in these."""

import math
from typing import Any

import torch

from kassay.reference.model import Kind

_NAMES = {
    Kind.MOVE: """
        _to_copy _unsafe_index _unsafe_view abs amax amin cat clone constant_pad_nd copy copy_ diagonal_backward
        embedding empty empty_like empty_strided fill fill_ flip fmax fmin full full_like gather index index_select
        isinf isnan lift_fresh_copy masked_fill masked_select maximum minimum neg new_empty new_empty_strided new_full
        new_ones new_zeros nonzero ones ones_like repeat roll scalar_tensor scatter select_backward select_scatter
        slice_backward slice_scatter stack tril triu where zero_ zeros zeros_like nan_to_num any all""",
    Kind.ADD: "add sub rsub",
    Kind.MULTIPLY: "mul",
    Kind.DIVIDE: "div true_divide",
    Kind.FUNCTION: """
        acos asin atan atan2 cosh digamma erfc erfinv lgamma log log10 log2 polar pow reciprocal rsqrt sinh
        sqrt tan""",
    Kind.EXPONENTIAL: "exp exp2",
    Kind.NEAR_ONE: "cos erf expm1 log1p sigmoid sin",
    Kind.TANH: "tanh",
    Kind.SUM: "cumsum sum",
    Kind.SCATTER: "embedding_dense_backward index_add scatter_add",
    Kind.WEIGHTED_SUM: "avg_pool2d avg_pool2d_backward avg_pool3d avg_pool3d_backward",
    Kind.PRODUCT: "bmm dot mm mv",
    Kind.CONVOLUTION: "convolution convolution_backward",
    Kind.CLAMP: "clamp clamp_max clamp_min relu",
    Kind.STEP: "ceil floor floor_divide fmod remainder round trunc",
    Kind.COMPARE: "bucketize ge gt le lt searchsorted sgn sign",
    Kind.EQUAL: "eq ne",
    Kind.ORDER: "argmax argmin cummax cummin kthvalue max max_pool2d_with_indices median min sort topk",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}

# Kernels keep a logarithm of a sum of exponentials wide: narrowed, its error would multiply the whole row.
FUSED = {"_log_softmax", "_log_softmax_backward_data", "logsumexp"}
# Kernels keep a running mean for these, which rounds even where the sum would not.
MOMENTS = {"var_mean", "std_mean"}


def name_of(func: Any) -> str:
    return str(func.overloadpacket.__name__)


def kind_of(func: Any, args: Any, kwargs: Any) -> Kind | None:
    name = name_of(func)
    if func.namespace != "aten":
        return None
    if name in ("index_put", "_index_put_impl", "_unsafe_index_put"):
        return Kind.SCATTER if len(args) > 3 and args[3] else Kind.MOVE
    if (name == "convolution" and args[2] is not None) or (name in ("add", "sub") and kwargs.get("alpha", 1) != 1):
        return None
    if name in ("max", "min") and len(func._schema.returns) == 1:
        return Kind.MOVE
    if name == "div" and kwargs.get("rounding_mode"):
        return Kind.STEP
    number = args[1] if len(args) > 1 and isinstance(args[1], int | float) else None
    if (name == "div" and number and abs(math.frexp(number)[0]) == 0.5) or (name == "pow" and number in (1, 2)):
        return Kind.MULTIPLY
    if name == "pow" and isinstance(args[1], torch.Tensor):
        return Kind.EXPONENTIAL
    if name == "_to_copy" and args[0].is_floating_point():
        dtype = kwargs.get("dtype") or args[0].dtype
        if dtype != args[0].dtype and dtype != torch.bool and (dtype.itemsize == 1 or not dtype.is_floating_point):
            return Kind.MOVE if dtype.is_complex else Kind.STEP
    return _KINDS.get(name)


def kind_without_spelling(func: Any) -> Kind:
    if torch.Tag.pointwise in func.tags:
        return Kind.FUNCTION
    is_resampling = name_of(func).lstrip("_").startswith(("upsample_", "grid_sampler_"))
    return Kind.RESAMPLE if is_resampling else Kind.UNKNOWN
