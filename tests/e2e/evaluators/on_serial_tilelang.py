"""A stand-in for tilelang.language that runs one element at a time.

It is stricter than TileLang: no value changes its dtype unasked, overflows if it has a sign, or is read before it is
written or from outside its buffer.
"""

import contextlib
import functools
import itertools
import operator
import sys
from types import SimpleNamespace

import ml_dtypes
import numpy as np
from generated import NUMPY_TYPES, import_kernel, main


@functools.cache
def limits_of(dtype):
    return (0, 1) if dtype == "bool" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))


def wrapped(value, dtype):
    least, most = limits_of(dtype)
    return (value - least) % (most - least + 1) + least


def rounded(value, dtype):
    return int(float(ml_dtypes.bfloat16(value) if dtype == "bfloat16" else np.dtype(dtype).type(value)))


class Number:
    """A whole number of a dtype. A `value` of None was never written, or lies outside its buffer."""

    def __init__(self, value, dtype="int32"):
        if value is not None and "float" in dtype:
            assert rounded(value, dtype) == value, f"{value} is not exact in {dtype}"
        elif value is not None:
            assert dtype[0] != "i" or wrapped(value, dtype) == value, f"{value} overflows {dtype}"
            value = wrapped(value, dtype)
        self.value = value if value is None else int(value)
        self.dtype = dtype

    def __index__(self):
        return self.value

    def __bool__(self):
        return self.value > 0

    def __neg__(self):
        return Number(-self.value, self.dtype)

    def __invert__(self):
        return Number(~self.value, self.dtype)


def number(value):
    return value if isinstance(value, Number) else Number(value)


def binary(function, result=None):
    def apply(first, second):
        first, second = number(first), number(second)
        assert first.dtype == second.dtype, f"{first.dtype} meets {second.dtype}"
        return Number(function(first.value, second.value), result or first.dtype)

    return apply


for name in ("add", "sub", "mul", "floordiv", "mod", "and", "or", "xor", "lshift", "rshift"):
    forwards = binary(getattr(operator, f"__{name}__"))
    setattr(Number, f"__{name}__", forwards)
    setattr(Number, f"__r{name}__", lambda second, first, forwards=forwards: forwards(first, second))
for name in ("lt", "le", "gt", "ge", "eq", "ne"):
    setattr(Number, f"__{name}__", binary(getattr(operator, name), "bool"))


class Buffer:
    def __init__(self, shape, dtype):
        self.values = np.full(shape, None, object)
        self.dtype = dtype

    def __getitem__(self, place):
        place = place if isinstance(place, tuple) else (place,)
        if isinstance(place[0], slice):
            return self.window([range(part.start, part.stop) for part in place])
        return Number(self.at([int(index) for index in place], None), self.dtype)

    def __setitem__(self, place, value):
        value = number(value)
        place = tuple(map(int, place if isinstance(place, tuple) else (place,)))
        assert value.value is not None and value.dtype == self.dtype and min(place) >= 0
        self.values[place] = value.value

    def at(self, place, outside):
        inside = all(0 <= index < extent for index, extent in zip(place, self.values.shape, strict=True))
        return self.values[tuple(place)] if inside else outside

    def window(self, ranges):
        part = Buffer([len(one) for one in ranges], self.dtype)
        if all(one.start >= 0 and one.stop <= extent for one, extent in zip(ranges, self.values.shape, strict=True)):
            part.values = self.values[tuple(slice(one.start, one.stop) for one in ranges)]
        else:
            part.values.flat = [self.at(place, 0) for place in itertools.product(*ranges)]
        return part

    def take(self, values):
        self.values.flat = [Number(int(value), self.dtype).value for value in np.ravel(values)]


def copy(source, target):
    assert (source.dtype, source.values.shape) == (target.dtype, target.values.shape)
    target.take(source.values)


def cast(value, dtype):
    if "float" in dtype:
        return Number(rounded(value.value, dtype), dtype)
    assert dtype == "bool" or "float" not in value.dtype or wrapped(value.value, dtype) == value.value
    return Number(value.value != 0 if dtype == "bool" else wrapped(value.value, dtype), dtype)


def parallel(*extents):
    for place in itertools.product(*map(range, extents)):
        yield Number(place[0]) if len(place) == 1 else tuple(map(Number, place))


def counted(start, stop, step=1, num_stages=None):
    return map(Number, range(start, stop, step))


def truncated_quotient(first, second):
    return abs(first) // abs(second) * (1 if (first < 0) == (second < 0) else -1)


def reduction(fold, term=lambda values: values):
    return lambda source, target, dim: target.take(np.array(fold.reduce(term(source.values), axis=dim), object))


def cumsum(source, target, dim, reverse=False):
    turn = (lambda values: np.flip(values, dim)) if reverse else (lambda values: values)
    target.take(turn(np.cumsum(turn(source.values), dim)))


def gemm(left, right, total, transpose_B=False, policy=None):
    total.take(total.values + left.values @ (right.values.T if transpose_B else right.values))


def atomic(combine):
    def apply(place, value):
        place.buffer[place.index] = binary(combine)(place, value)

    return apply


class Tensor(Buffer):
    """An arg. Its elements know their place, for an atomic."""

    def __getitem__(self, place):
        element = super().__getitem__(place)
        element.buffer, element.index = self, place
        return element


T = SimpleNamespace(
    prim_func=lambda function: function,
    Tensor=Tensor,
    Kernel=lambda blocks, threads: contextlib.nullcontext(),
    GemmWarpPolicy=SimpleNamespace(FullRow=None, FullCol=None),
    alloc_shared=Buffer,
    alloc_fragment=Buffer,
    Parallel=parallel,
    serial=counted,
    unroll=counted,
    Pipelined=counted,
    copy=copy,
    fill=lambda buffer, value: buffer.take(np.full(buffer.values.shape, int(value), object)),
    cast=cast,
    abs=lambda value: Number(abs(value.value), value.dtype),
    min=binary(min),
    max=binary(max),
    clamp=lambda value, least, most: T.min(T.max(value, least), most),
    truncdiv=binary(truncated_quotient),
    truncmod=binary(lambda first, second: first - second * truncated_quotient(first, second)),
    if_then_else=lambda condition, first, second: number(first if condition else second),
    popcount=lambda value: Number(value.value.bit_count(), value.dtype),
    reduce_sum=reduction(np.add),
    reduce_max=reduction(np.maximum),
    reduce_min=reduction(np.minimum),
    reduce_bitand=reduction(np.bitwise_and),
    reduce_bitor=reduction(np.bitwise_or),
    reduce_bitxor=reduction(np.bitwise_xor),
    reduce_absmax=reduction(np.maximum, abs),
    reduce_abssum=reduction(np.add, abs),
    cumsum=cumsum,
    gemm=gemm,
    atomic_add=atomic(operator.add),
    atomic_max=atomic(max),
    atomic_min=atomic(min),
    **{dtype: functools.partial(Number, dtype=dtype) for dtype in (*NUMPY_TYPES.values(), "bfloat16")},
)
sys.modules.update({"tilelang": SimpleNamespace(language=T), "tilelang.language": T})


def evaluate(folder, args):
    function = import_kernel(folder)()
    tensors = {name: kind for name, kind in function.__annotations__.items() if isinstance(kind, Tensor)}
    for arg in args:
        if arg.name in tensors:
            tensors[arg.name].take(arg.value)
    function(*(tensors.get(arg.name) or Number(arg.value) for arg in args))
    for arg in args:
        if arg.name in tensors:
            arg.value = tensors[arg.name].values.astype(arg.value.dtype)


main(evaluate)
