"""The functions of reference expressions, from NumPy, ml_dtypes and math."""

import math

import ml_dtypes
import numpy as np

DTYPES = {
    **{
        f"{kind}{8 * size}": np.dtype(f"{kind}{size}")
        for kind in "iuf"
        for size in (1, 2, 4, 8)
        if kind != "f" or size > 1
    },
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "e4m3": np.dtype(ml_dtypes.float8_e4m3fn),
    "e5m2": np.dtype(ml_dtypes.float8_e5m2),
    "bool": np.dtype(bool),
}

# Other libraries' names for NumPy's functions, and names that only NumPy 2 has.
SYNONYMS = {
    "asin": "arcsin",
    "acos": "arccos",
    "atan": "arctan",
    "atan2": "arctan2",
    "pow": "power",
    "bmm": "matmul",
    "view": "reshape",
    "permute": "transpose",
    "unsqueeze": "expand_dims",
    "concat": "concatenate",
    "cat": "concatenate",
    "flatten": "ravel",
    "clamp": "clip",
    "bitwise_not": "invert",
}

erf = np.vectorize(math.erf)


def cast(x, dtype):
    result = np.asarray(x).astype(dtype)
    return result if dtype.kind in "iub" else result.astype(float)


def logsumexp(x, axis=None, keepdims=False):
    return np.log(np.exp(x).sum(axis, keepdims=keepdims))


def gelu(x, approximate="none"):
    inner = np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)) if approximate == "tanh" else erf(x / math.sqrt(2))
    return x * (1 + inner) / 2


def layer_norm(x, weight=1, bias=0, eps=1e-5, axis=-1):
    return (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + eps) * weight + bias


def scatter_add(base, indices, values, axis=0):
    result = base.astype(values.dtype)
    where = list(np.indices(indices.shape)) if indices.ndim == base.ndim > 1 else [slice(None)] * base.ndim
    where[axis] = indices
    np.add.at(result, tuple(where), values)
    return result


def unpack_int4(x, axis=0, signed=True):
    bytes_last = np.moveaxis(x.view(np.uint8), axis, -1)
    bits = np.unpackbits(bytes_last, axis=-1, bitorder="little").reshape(*bytes_last.shape[:-1], -1, 4)
    return np.moveaxis(bits @ np.array([1, 2, 4, -8 if signed else 8]), -1, axis).astype(np.int8)


def count_ones(x):
    return np.vectorize(lambda element: bin(element).count("1"), otypes=[np.uint8])(x.astype(object))


FUNCTIONS = {
    **{name: getattr(np, synonym) for name, synonym in SYNONYMS.items()},
    **{name: cast for name in ("cast", "astype", "to")},
    **{name: lambda a, b: (a + b - 1) // b for name in ("cdiv", "ceildiv")},
    **{function.__name__: function for function in (logsumexp, gelu, layer_norm, scatter_add, unpack_int4, len)},
    "erf": erf,
    "erfc": np.vectorize(math.erfc),
    "rsqrt": lambda x: x**-0.5,
    "sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,
    "silu": lambda x: x / (1 + np.exp(-x)),
    "softplus": lambda x: np.logaddexp(x, 0),
    "relu": lambda x: np.maximum(x, 0),
    "fma": lambda a, b, c: a * b + c,
    "trunc_div": lambda a, b: (a - np.fmod(a, b)) // b,
    "bitwise_count": lambda x: count_ones(abs(x.astype(object))),
    "popcount": lambda x: count_ones(x.view(f"u{x.itemsize}")),
    "rounded": lambda x, dtype: x,
    "sizeof": lambda dtype: dtype.itemsize,
    "next_power_of_2": lambda n: 2 ** math.ceil(math.log2(n)),
    "cummax": lambda x, axis=-1: np.maximum.accumulate(x, axis),
    "cummin": lambda x, axis=-1: np.minimum.accumulate(x, axis),
    "argsort": lambda x, axis=-1: np.argsort(x, axis, kind="stable"),
    "softmax": lambda x, axis=-1: np.exp(x) / np.exp(x).sum(axis, keepdims=True),
    "log_softmax": lambda x, axis=-1: x - logsumexp(x, axis, True),
    "rms_norm": lambda x, weight=1, eps=1e-5, axis=-1: x * weight / np.sqrt((x**2).mean(axis, keepdims=True) + eps),
    "scale_and_shift": lambda x, weight, bias: x * weight + bias,
}


def evaluate(expression, inputs):
    """Evaluates a test's own expression as Python, with floats in f64."""
    values = {name: value.astype(float) if value.dtype.kind == "f" else value for name, value in inputs.items()}
    names = {name: value for name, value in vars(np).items() if not name.startswith("_")}
    with np.errstate(all="ignore"):
        return np.asarray(eval(expression, {**names, **DTYPES, **FUNCTIONS, **values}))
