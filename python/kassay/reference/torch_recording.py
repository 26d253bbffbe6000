"""Runs a torch function in f64, and records its operations on a tape."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import torch
from torch._decomp import decomposition_table
from torch.multiprocessing.reductions import StorageWeakRef
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from kassay.reference.arrays import Array, copy_of
from kassay.reference.choosing import operation_for
from kassay.reference.formats import BF16, F16
from kassay.reference.model import CallReference, Inputs, Kind, Origin
from kassay.reference.operation import Run, Tracing, Untraceable
from kassay.reference.torch_kinds import FUSED, MOMENTS, kind_of, kind_without_spelling, name_of
from kassay.reference.torch_tape import Call, Entry, Place, Tape, Tensor, as_array, is_real, replaced, tensors_in

_WIDER = {
    torch.float16: torch.float64,
    torch.bfloat16: torch.float64,
    torch.float32: torch.float64,
    torch.complex64: torch.complex128,
}
_CASTS = {torch.float16: F16, torch.bfloat16: BF16}
# A few exact numbers may be taken out for a scale or a test. Any more, and Python is doing the arithmetic.
_MOST_NUMBERS_TAKEN = 8


def _saturating_cast(tensor: Tensor, dtype: Any, **_: Any) -> Tensor:
    largest = torch.finfo(dtype).max
    return torch.where(tensor.isfinite(), tensor.clamp(-largest, largest), tensor).to(dtype)


def _recomputed(probabilities: Tensor, scores: Tensor, scores_again: Tensor) -> Tensor:
    """A backward kernel gets probabilities from scores that it works out anew, so their errors do not cancel."""
    return probabilities * (scores_again - scores).nan_to_num(0, 0, 0).exp()


def _convolution_then_bias(x: Tensor, weight: Tensor, bias: Tensor, *settings: Any) -> Tensor:
    return torch.ops.aten.convolution(x, weight, None, *settings) + bias.reshape(-1, *[1] * (x.dim() - 2))


class _Recorder(TorchDispatchMode):  # type: ignore[misc,unused-ignore]
    def __init__(self, tracing: Tracing) -> None:
        super().__init__()
        self.tape = Tape()
        self._tracing = tracing
        self._numbers: dict[Any, int] = {}
        self._origins: list[Origin] = []
        self._spelling_out: set[Any] = set()
        self._numbers_taken = 0

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or the first operation imports it, which takes seconds

    def place_of(self, tensor: Tensor, origin: Origin | None = None) -> Place:
        """With an `origin`, an operation has just made the tensor's storage."""
        key = StorageWeakRef(tensor.untyped_storage())
        if origin or key not in self._numbers:
            self._numbers[key] = len(self._origins)
            self._origins.append(origin or Origin())
            if origin is None:
                whole = torch.empty(0, dtype=tensor.dtype, device=tensor.device).set_(tensor.untyped_storage())
                self.tape.constants[self._numbers[key]] = whole.clone()
        layout = tuple(tensor.shape), tensor.stride(), tensor.storage_offset()
        return Place(self._numbers[key], tensor.dtype, *layout, tensor.is_conj())

    def origin_at(self, place: Place) -> Origin:
        return self._origins[place.storage]

    def add_input(self, tensor: Tensor, origin: Origin) -> None:
        self._origins[self.place_of(tensor).storage] = origin

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        name = name_of(func)
        if func is torch.ops.aten.view.dtype:
            raise Untraceable("it reinterprets the bits of a tensor")
        if func.is_view or torch.Tag.inplace_view in func.tags:
            return func(*args, **kwargs)
        if name == "_local_scalar_dense":
            self._take_number(args[0])
            return func(*args, **kwargs)
        dtype = kwargs.get("dtype")
        # Autograd insists that the gradient of a module's own f32 parameter is f32.
        if dtype in _WIDER and not (name == "_to_copy" and torch._C._current_graph_task_id() >= 0):
            kwargs["dtype"] = _WIDER[dtype]
            self._tracing.widens = self._tracing.widens or (name == "_to_copy" and dtype == torch.float32)
        if torch.Tag.nondeterministic_seeded in func.tags and not name.startswith(("native_dropout", "_scaled_dot")):
            return self._draw(func, args, kwargs)
        if func._schema.is_mutable and kind_of(func, args, kwargs) is not Kind.MOVE:
            return self._in_place(func, args, kwargs)
        if not func._schema.is_mutable and name != "_to_copy":
            args = replaced(args, torch.Tensor, self._widened)
        kind = kind_of(func, args, kwargs)
        if kind is None and (result := self._spell_out(func, args, kwargs)) is not NotImplemented:
            return result
        if kind is None:
            kind = kind_without_spelling(func)
        if kind is Kind.STEP and name == "_to_copy" and kwargs["dtype"].is_floating_point:
            func = _saturating_cast
        return self._record(func, args, kwargs, kind, _CASTS.get(dtype))

    def _take_number(self, tensor: Tensor) -> None:
        origin = self.origin_at(self.place_of(tensor))
        if tensor.is_floating_point() and origin.from_floats:
            self._numbers_taken += 1
            if not origin.exact or self._numbers_taken > _MOST_NUMBERS_TAKEN:
                raise Untraceable("it computes with Python numbers that it takes from tensors")

    def _widened(self, tensor: Tensor) -> Tensor:
        if tensor.dtype not in _WIDER:
            return tensor
        return self._record(torch.ops.aten._to_copy.default, [tensor], {"dtype": _WIDER[tensor.dtype]}, Kind.MOVE)

    def _draw(self, func: Any, args: Any, kwargs: Any) -> Any:
        """Random numbers are constants of the tape."""
        result = func(*args, **kwargs)
        for tensor in tensors_in(result):
            self._numbers.pop(StorageWeakRef(tensor.untyped_storage()), None)
        return result

    def _in_place(self, func: Any, args: Any, kwargs: Any) -> Any:
        name = name_of(func)
        target = kwargs.pop("out", None)
        twin = getattr(torch.ops.aten, name.removesuffix("_"), None)
        if twin is None or (target is None and not name.endswith("_")):
            raise Untraceable(f"it calls {func}, which writes to its arguments")
        if target is None:
            target = args[0]
        with self:
            result = twin(*args, **kwargs)
            if target.shape != result.shape:
                raise Untraceable(f"it lets {func} resize a tensor")
            target.copy_(result)
        return target

    def _spell_out(self, func: Any, args: Any, kwargs: Any) -> Any:
        spelling = getattr(func, "impl_aten", None) or decomposition_table.get(func)
        if func is torch.ops.aten.convolution.default:
            spelling = _convolution_then_bias
        if spelling is None or func in self._spelling_out or not any(map(is_real, tensors_in(args))):
            return NotImplemented
        was_fused, was_in_moments = self._tracing.in_fused_operation, self._tracing.in_moments
        self._tracing.in_moments = was_in_moments or name_of(func) in MOMENTS
        self._tracing.in_fused_operation = was_fused or (object() if name_of(func) in FUSED else None)
        self._spelling_out.add(func)
        try:
            with self:
                result = spelling(*args, **kwargs)
        finally:
            self._spelling_out.remove(func)
            self._tracing.in_fused_operation, self._tracing.in_moments = was_fused, was_in_moments
        if name_of(func) == "_softmax" and self._tracing.wants_runs:
            return self._record(_recomputed, [result, args[0], args[0]], {}, Kind.RECOMPUTED)
        return result

    def _record(self, func: Any, args: Any, kwargs: Any, kind: Kind, cast: Any = None) -> Any:
        tensors = tensors_in([args, kwargs])
        operands = [self.place_of(tensor) for tensor in tensors]
        call = Call(func, args, kwargs)
        result = func(*args, **kwargs)
        results = tensors_in(result)
        floats = [(t, self.origin_at(place)) for t, place in zip(tensors, operands, strict=True) if is_real(t)]
        operation = None
        may_round = self._tracing.wants_runs and kind is not Kind.MOVE
        if may_round and results and (floats or (kind is not Kind.UNKNOWN and is_real(results[0]))):
            operation = operation_for(
                self._tracing,
                kind,
                lambda arrays: call.on_arrays(tensors, arrays),
                [as_array(tensor) for tensor, _ in floats],
                [origin for _, origin in floats],
                [as_array(tensor) for tensor in results],
            )
        if func is torch.ops.aten.copy_.default and tensors[0].nbytes == tensors[0].untyped_storage().nbytes():
            origin = self.origin_at(operands[1])  # nothing of what it held is left
        else:
            origin = operation.origin if operation else self._origin_of_move(func, operands)
        if cast:
            origin = replace(origin, cast=cast)
        read = {place.storage for place in operands}
        places: list[Place | None] = []
        for tensor in results:
            number = self._numbers.get(StorageWeakRef(tensor.untyped_storage()))
            if number in read:
                self._origins[number] = origin
            places.append(None if number in read else self.place_of(tensor, origin))
        self.tape.entries.append(Entry(call, operands, places, operation))
        return result

    def _origin_of_move(self, func: Any, operands: list[Place]) -> Origin:
        name = "" if func is _saturating_cast else name_of(func)
        if name.endswith("_like") or name.startswith("new_"):
            return Origin()
        # A mask or an index says which values are taken, and does not make them inexact.
        values = [place for place in operands if place.dtype.is_floating_point or place.dtype.is_complex]
        return Origin.merged([self.origin_at(place) for place in values or operands])


class _NoArrays(TorchFunctionMode):  # type: ignore[misc,unused-ignore]
    """These leave torch without passing the dispatcher."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in (torch.Tensor.numpy, torch.Tensor.tolist, torch.Tensor.__array__) and args[0].is_floating_point():
            raise Untraceable("it takes floats out of torch")
        return func(*args, **(kwargs or {}))


class TorchRecording:
    def __init__(self, tracing: Tracing, call: CallReference, inputs: Inputs) -> None:
        recorder = _Recorder(tracing)
        tensors = {name: torch.asarray(copy_of(array)) for name, (array, _) in inputs.items()}
        for name, (_, origin) in inputs.items():
            recorder.add_input(tensors[name], origin)
        with sdpa_kernel(SDPBackend.MATH), _NoArrays(), recorder:
            results = call(tensors)
        if not all(isinstance(result, torch.Tensor) for result in results):
            raise Untraceable("it returns something other than tensors")
        places = [recorder.place_of(result) for result in results]
        self.truth = [as_array(result) for result in results]
        self.origins = [recorder.origin_at(place) for place in places]
        self._tape = recorder.tape
        self._tape.end_with(places)

    def run(self, run: Run) -> list[Array]:
        return self._tape.run(run)
