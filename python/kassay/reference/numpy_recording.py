"""Runs a NumPy function on arrays that note each operation, and on later runs round it.

NumPy has no dispatcher to record, so the function itself is called for each run.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, ClassVar
from unittest import mock

import numpy as np

from kassay.reference.arrays import Array, is_float
from kassay.reference.choosing import operation_for
from kassay.reference.formats import BF16, F16
from kassay.reference.model import CallReference, Inputs, Kind, Origin
from kassay.reference.operation import Operation, Run, Tracing, Untraceable

_NAMES = {
    Kind.MOVE: """
        absolute fabs negative positive copysign isnan isinf isfinite signbit conjugate where concatenate stack
        logical_and logical_or logical_not""",
    Kind.ADD: "add subtract",
    Kind.MULTIPLY: "multiply square ldexp",
    Kind.DIVIDE: "divide",
    Kind.EXPONENTIAL: "exp exp2",
    Kind.NEAR_ONE: "cos erf expit expm1 log1p logaddexp sin",
    Kind.TANH: "tanh",
    Kind.PRODUCT: "dot einsum inner matmul tensordot vdot vecdot",
    Kind.CONVOLUTION: "convolve correlate",
    Kind.CLAMP: "clip fmax fmin maximum minimum",
    Kind.STEP: "ceil floor floor_divide fmod remainder rint trunc",
    Kind.COMPARE: "greater greater_equal less less_equal sign",
    Kind.EQUAL: "equal not_equal",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
# While a reference runs these give traced arrays, so that what it computes from constants alone is rounded too.
_MAKERS = ("arange", "array", "asarray", "ascontiguousarray", "empty", "full", "linspace", "ones", "zeros")
_CASTS = {"float16": F16, "bfloat16": BF16}


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(item)
    elif isinstance(value, np.ndarray | np.generic):
        yield value


def _with_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, list | tuple):
        items = [_with_leaves(item, change) for item in value]
        return items if isinstance(value, list) else getattr(value, "_make", tuple)(items)
    return change(value) if isinstance(value, np.ndarray | np.generic) else value


def _plain(value: Any) -> Array:
    array: Array = np.ndarray.view(value, np.ndarray) if isinstance(value, np.ndarray) else np.asanyarray(value)
    return array


def _origin(value: Any) -> Origin:
    return value.shared[0] if isinstance(value, Traced) else Origin()


def _traced(value: Any, origin: Origin) -> Any:
    array = _plain(value)
    if array.dtype.kind == "c":
        raise Untraceable("it computes with complex numbers")
    if array.dtype.kind == "f" and not is_float(array):
        array = array.astype(np.float64)
    traced = array.view(Traced)
    traced.shared = [origin]
    return traced


class Traced(np.ndarray[Any, Any]):
    recording: ClassVar[NumpyRecording]
    shared: list[Origin]  # one, which views have in common

    def __array_finalize__(self, parent: Any) -> None:
        is_view = isinstance(parent, Traced) and self.base is not None
        self.shared = parent.shared if is_view else [_origin(parent)]

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, out: Any = None, **kwargs: Any) -> Any:
        kind = _KINDS.get(ufunc.__name__, Kind.FUNCTION)
        if method == "at":
            inputs[0][...] = self.recording.apply(
                Kind.SCATTER if kind is Kind.ADD else Kind.UNKNOWN, _at(ufunc), inputs
            )
            return None
        if method in ("reduce", "accumulate", "reduceat"):
            kind = {Kind.ADD: Kind.SUM, Kind.CLAMP: Kind.MOVE, Kind.MOVE: Kind.MOVE}.get(kind, Kind.UNKNOWN)
        if kwargs.get("dtype") is not None and np.dtype(kwargs["dtype"]).kind == "f":
            kwargs["dtype"] = np.float64
        where = _plain(kwargs.pop("where", True)) if out and method == "__call__" else True
        kwargs = {key: _with_leaves(value, _plain) for key, value in kwargs.items()}
        result = self.recording.apply(kind, lambda *given: getattr(ufunc, method)(*given, **kwargs), inputs)
        if not out:
            return result
        np.copyto(_plain(out[0]), _plain(result), casting="unsafe", where=where)
        _note_write(out[0], result, where is True and _is_whole(out[0]))
        return out[0]

    def __array_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if self.recording.is_inside:
            return super().__array_function__(func, types, args, kwargs)
        kind = _KINDS.get(func.__name__)
        if kind is None and func.__module__ in ("numpy.fft", "numpy.linalg"):
            kind = Kind.UNKNOWN
        if kind in (Kind.PRODUCT, Kind.CONVOLUTION, Kind.UNKNOWN, Kind.MOVE):
            return self.recording.apply(kind, lambda *given: func(*given, **kwargs), args)
        # Most others are written over operations that come back here. Some make plain arrays of their arguments first.
        result = super().__array_function__(func, types, args, kwargs)
        if all(isinstance(leaf, Traced) for leaf in _leaves(result)):
            return result
        return self.recording.apply(Kind.UNKNOWN, lambda *given: func(*given, **kwargs), args)

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return _traced(item, _origin(self)) if isinstance(item, np.floating) else item

    def __setitem__(self, index: Any, value: Any) -> None:
        _plain(self)[index] = _with_leaves(value, _plain)
        _note_write(self, value, overwrites=False)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __float__(self) -> float:
        return float(self.item())

    def item(self, *index: Any) -> Any:
        self._refuse_to_leave()
        return _plain(self).item(*index)

    def tolist(self) -> Any:
        self._refuse_to_leave()
        return _plain(self).tolist()

    def _refuse_to_leave(self) -> None:
        if is_float(self) and _origin(self).from_floats:
            raise Untraceable("it computes with Python numbers that it takes from arrays")

    def astype(self, dtype: Any, *args: Any, **kwargs: Any) -> Any:
        to = np.dtype(dtype)
        if to.name in ("float32", "float64", *_CASTS):
            origin = _origin(self)
            return _traced(_plain(self).astype(np.float64), replace(origin, cast=_CASTS.get(to.name, origin.cast)))
        kind = Kind.MOVE if to.kind == "b" else Kind.STEP
        stored = to if to.kind in "biu" else np.dtype(np.float64)
        return self.recording.apply(kind, lambda x: x.astype(to).astype(stored), [self])

    def view(self, *args: Any, **kwargs: Any) -> Any:
        viewed = super().view(*args, **kwargs)
        if is_float(self) and viewed.dtype != self.dtype:
            raise Untraceable("it reinterprets the bits of an array")
        return viewed

    def dot(self, other: Any) -> Any:  # type: ignore[override]
        return np.dot(self, other)


def _add_ordering_method(name: str) -> None:
    def method(self: Traced, *args: Any, **kwargs: Any) -> Any:
        return self.recording.apply(Kind.ORDER, lambda x: getattr(x, name)(*args, **kwargs), [self])

    setattr(Traced, name, method)


for _name in ("argmax", "argmin", "argpartition", "argsort"):
    _add_ordering_method(_name)


def _at(ufunc: Any) -> Callable[..., Array]:
    def on_a_copy(target: Array, *rest: Any) -> Array:
        copy = target.copy()
        ufunc.at(copy, *rest)
        return copy

    return on_a_copy


def _is_whole(array: Any) -> bool:
    """Whether it is all of its memory, and no slice of more."""
    owner = array
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    return bool(owner.nbytes == array.nbytes)


def _note_write(target: Any, value: Any, overwrites: bool) -> None:
    if isinstance(target, Traced):
        kept = [] if overwrites else [_origin(target)]
        target.shared[0] = Origin.merged([*kept, *map(_origin, _leaves(value))])


class NumpyRecording:
    def __init__(self, tracing: Tracing, call: CallReference, inputs: Inputs) -> None:
        self._tracing = tracing
        self._call = call
        self._inputs = inputs
        self._operations: list[tuple[object, Operation | None]] = []
        self._run: Run | None = None
        self._next = 0
        self.is_inside = False  # one operation, whose own workings are not followed
        # What it does only the first time, such as importing, must not be taken for its arithmetic.
        call({name: array.copy() for name, (array, _) in inputs.items()})
        results = self._results()
        if not all(isinstance(result, Traced) for result in results):
            raise Untraceable("it returns something other than arrays made from its inputs")
        self.truth = [_plain(result) for result in results]
        self.origins = [_origin(result) for result in results]

    def run(self, run: Run) -> list[Array]:
        self._run, self._next = run, 0
        return [_plain(result) for result in self._results()]

    def _results(self) -> list[Any]:
        Traced.recording = self
        with self._traced_makers():
            return self._call({name: _traced(array.copy(), origin) for name, (array, origin) in self._inputs.items()})

    @contextmanager
    def _traced_makers(self) -> Iterator[None]:
        def traced(make: Any) -> Callable[..., Any]:
            def maker(*args: Any, **kwargs: Any) -> Any:
                if self.is_inside:
                    return make(*args, **kwargs)
                made = make(*_with_leaves(args, _plain), **kwargs)
                if made.dtype.kind not in "fiub":
                    return made
                if made.dtype == np.float32:
                    return maker(*args[: 2 if make.__name__ == "full" else 1], **{**kwargs, "dtype": np.float64})
                return _traced(made, Origin.merged([_origin(leaf) for leaf in _leaves(args)]))

            return maker

        with ExitStack() as stack:
            for name in _MAKERS:
                stack.enter_context(mock.patch.object(np, name, traced(getattr(np, name))))
            yield

    def apply(self, kind: Kind, function: Callable[..., Any], args: Sequence[Any]) -> Any:
        was_inside, self.is_inside = self.is_inside, True
        try:
            return self._apply(kind, function, args)
        finally:
            self.is_inside = was_inside

    def _apply(self, kind: Kind, function: Callable[..., Any], args: Sequence[Any]) -> Any:
        floats = [leaf for leaf in _leaves(args) if leaf.dtype.kind == "f"]
        operands = [_plain(leaf).astype(np.float64, copy=False) for leaf in floats]
        origins = [_origin(leaf) for leaf in floats or _leaves(args)]
        shape: list[Any] = []

        def compute(arrays: Sequence[Array]) -> list[Array]:
            given = iter(arrays)
            shape[:] = [function(*_with_leaves(args, lambda x: next(given) if x.dtype.kind == "f" else _plain(x)))]
            return [_plain(leaf) for leaf in _leaves(shape)]

        signature = kind, [x.shape for x in operands]
        operation = None
        if self._run is None:
            results = compute(operands)
            if floats or any(map(is_float, results)):
                operation = operation_for(self._tracing, kind, compute, operands, origins[: len(floats)], results)
            self._operations.append((signature, operation))
        else:
            if self._next < len(self._operations) and self._operations[self._next][0] == signature:
                operation = self._operations[self._next][1]
            elif self._run.mode == "rounded":  # in the others, a jump may send it down another path
                raise Untraceable("it does not run the same operations each time")
            self._next += 1
            results = operation.run(compute, operands, self._run) if operation else compute(operands)
        origin = operation.origin if operation else Origin.merged(origins)
        made = iter(results)
        return _with_leaves(shape[0], lambda _: _traced(next(made), origin))
