"""A stand-in for tilelang.language that runs one element at a time.

It is stricter than TileLang: no value changes its dtype unasked, overflows if it has a sign, or is read before it is
written, or from outside a buffer that has no safe value.
"""

import contextlib
import functools
import itertools
import math
import operator
import sys
from types import SimpleNamespace

import ml_dtypes
import numpy as np
from generated import NUMPY_TYPES, import_kernel, main

LANES = range(32)  # As an index, it reads an element for each thread of a warp.


@functools.cache
def limits_of(dtype):
    return (0, 1) if dtype == "bool" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))


def wrapped(value, dtype):
    least, most = limits_of(dtype)
    return (value - least) % (most - least + 1) + least


def rounded(value, dtype):
    return float(ml_dtypes.bfloat16(value) if dtype == "bfloat16" else np.dtype(dtype).type(value))


class Number:
    """A number of a dtype. A `value` of None was never written, or lies outside its buffer."""

    def __init__(self, value, dtype="int32"):
        if value is not None and "float" in dtype:
            assert rounded(value, dtype) == value, f"{value} is not exact in {dtype}"
        elif value is not None:
            assert dtype[0] != "i" or wrapped(value, dtype) == value, f"{value} overflows {dtype}"
            value = wrapped(value, dtype)
        self.value = value if value is None or value % 1 else int(value)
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
        self.safe_value = None
        self.inside = None  # Of a window that reaches past its buffer: the elements that are there.

    def __getitem__(self, place):
        place = place if isinstance(place, tuple) else (place,)
        if any(index is LANES for index in place):
            return [self[tuple(lane if index is LANES else index for index in place)] for lane in LANES]
        if isinstance(place[0], slice):
            return self.window([range(part.start, part.stop) for part in place])
        place = self.from_start([int(index) for index in place])
        element = Number(self.at(place, self.safe_value), self.dtype)
        element.buffer, element.place = self, place  # For an atomic.
        return element

    def __setitem__(self, place, value):
        value = number(value)
        place = tuple(map(int, place if isinstance(place, tuple) else (place,)))
        assert value.value is not None and value.dtype == self.dtype and min(place) >= 0
        self.values[place] = value.value

    def from_start(self, place):
        return tuple(index + extent * (index < 0) for index, extent in zip(place, self.values.shape, strict=True))

    def at(self, place, outside):
        inside = all(0 <= index < extent for index, extent in zip(place, self.values.shape, strict=True))
        return self.values[tuple(place)] if inside else outside

    def window(self, ranges):
        assert all(one.start >= 0 for one in ranges)
        part = Buffer([len(one) for one in ranges], self.dtype)
        inside = self.values[tuple(slice(one.start, one.stop) for one in ranges)]
        if inside.shape == part.values.shape:
            part.values = inside
        else:
            assert isinstance(self, Tensor), "only an arg is guarded"
            part.values.flat = [self.at(place, 0) for place in itertools.product(*ranges)]
            part.inside = inside
        return part

    def take(self, values):
        self.values.flat = [Number(int(value), self.dtype).value for value in np.array(values, object).flat]
        if self.inside is not None:
            self.inside[...] = self.values[tuple(map(slice, self.inside.shape))]


class Tensor(Buffer):
    """An arg."""

    def from_start(self, place):
        return tuple(place)


def copy(source, target):
    assert source.values.shape == target.values.shape
    if source.dtype == target.dtype:
        target.take(source.values)
    else:
        target.take([cast(Number(value, source.dtype), target.dtype).value for value in source.values.flat])


def reshape(source, shape):
    view = Buffer(shape, source.dtype)
    view.values = source.values.reshape(shape)
    return view


def annotate_safe_value(values):
    for tensor, value in values.items():
        tensor.safe_value = value.value


def cast(value, dtype):
    value = number(value)
    if "float" in dtype:
        return Number(rounded(value.value, dtype), dtype)
    assert dtype == "bool" or "float" not in value.dtype or wrapped(value.value, dtype) == value.value
    return Number(value.value != 0 if dtype == "bool" else wrapped(value.value, dtype), dtype)


def unary(function):
    return lambda value: Number(function(value.value), value.dtype)


def choice(condition, first, second):
    return number(first if condition else second)


def parallel(*extents, coalesced_width=None):
    for place in itertools.product(*map(range, extents)):
        yield Number(place[0]) if len(place) == 1 else tuple(map(Number, place))


def counted(*bounds, num_stages=None):
    return map(Number, range(*bounds))


def truncated_quotient(first, second):
    return abs(first) // abs(second) * (1 if (first < 0) == (second < 0) else -1)


def truncated_remainder(first, second):
    return first - second * truncated_quotient(first, second)


def reduction(fold, term=lambda values: values):
    def apply(source, target, dim, clear=True):
        results = np.array(fold.reduce(term(source.values), axis=dim), object)
        target.take(results if clear else fold(results, target.values))

    return apply


def warp_reduction(combine):
    return lambda lanes: functools.reduce(binary(combine), lanes)


def scan(fold):
    def apply(source, target, dim, reverse=False):
        turn = (lambda values: np.flip(values, dim)) if reverse else (lambda values: values)
        target.take(turn(fold.accumulate(turn(source.values), dim)))

    return apply


def gemm(left, right, total, transpose_A=False, transpose_B=False, policy=None, clear_accum=False):
    product = (left.values.T if transpose_A else left.values) @ (right.values.T if transpose_B else right.values)
    total.take(product if clear_accum else total.values + product)


def atomic(combine):
    def apply(target, value, memory_order=None):
        if isinstance(target, Buffer):
            target.take(np.frompyfunc(combine, 2, 1)(target.values, value.values))
        elif target.value is not None or not isinstance(target.buffer, Tensor):
            target.buffer[target.place] = binary(combine)(target, value)

    return apply


def vector_atomic(lanes):
    def apply(target, source):
        assert np.ravel_multi_index(target.place, target.buffer.values.shape) % lanes == 0, "it is misaligned"
        for lane in range(lanes):
            to, origin = ((*one.place[:-1], one.place[-1] + lane) for one in (target, source))
            target.buffer[to] = target.buffer[to] + source.buffer[origin]

    return apply


T = SimpleNamespace(
    prim_func=lambda function: function,
    Tensor=Tensor,
    Kernel=lambda blocks, threads: contextlib.nullcontext(),
    GemmWarpPolicy=SimpleNamespace(FullRow=None, FullCol=None),
    alloc_shared=Buffer,
    alloc_fragment=Buffer,
    alloc_local=Buffer,
    alloc_var=lambda dtype: None,
    annotate_layout=lambda layouts: None,
    annotate_safe_value=annotate_safe_value,
    get_lane_idx=lambda: LANES,
    get_thread_binding=lambda: 0,
    Parallel=parallel,
    vectorized=parallel,
    serial=counted,
    unroll=counted,
    Pipelined=counted,
    copy=copy,
    fill=lambda buffer, value: buffer.take(np.full(buffer.values.shape, int(value), object)),
    cast=cast,
    reinterpret=cast,
    reshape=reshape,
    transpose=lambda source, target: target.take(source.values.T),
    abs=unary(abs),
    floor=unary(math.floor),
    ceil=unary(math.ceil),
    trunc=unary(math.trunc),
    round=unary(round),
    pow=lambda value, power: Number(value.value**power, value.dtype),
    copysign=binary(math.copysign),
    fmod=binary(truncated_remainder),
    ceildiv=binary(lambda first, second: -(-first // second)),
    min=binary(min),
    max=binary(max),
    clamp=lambda value, least, most: T.min(T.max(value, least), most),
    truncdiv=binary(truncated_quotient),
    truncmod=binary(truncated_remainder),
    if_then_else=choice,
    Select=choice,
    popcount=unary(int.bit_count),
    clz=lambda value: Number(np.iinfo(value.dtype).bits - value.value.bit_length()),
    reduce_sum=reduction(np.add),
    reduce_max=reduction(np.maximum),
    reduce_min=reduction(np.minimum),
    reduce_bitand=reduction(np.bitwise_and),
    reduce_bitor=reduction(np.bitwise_or),
    reduce_bitxor=reduction(np.bitwise_xor),
    reduce_absmax=reduction(np.maximum, abs),
    reduce_abssum=reduction(np.add, abs),
    warp_reduce_sum=warp_reduction(operator.add),
    warp_reduce_max=warp_reduction(max),
    warp_reduce_min=warp_reduction(min),
    warp_reduce_bitand=warp_reduction(operator.and_),
    warp_reduce_bitor=warp_reduction(operator.or_),
    cumsum=scan(np.add),
    cummax=scan(np.maximum),
    gemm=gemm,
    atomic_add=atomic(operator.add),
    atomic_addx2=vector_atomic(2),
    atomic_addx4=vector_atomic(4),
    atomic_max=atomic(max),
    atomic_min=atomic(min),
    **{dtype: functools.partial(Number, dtype=dtype) for dtype in (*NUMPY_TYPES.values(), "bfloat16")},
)
sys.modules.update({"tilelang": SimpleNamespace(language=T), "tilelang.language": T})
sys.modules["tilelang.layout"] = SimpleNamespace(make_swizzled_layout=lambda buffer: None)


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
