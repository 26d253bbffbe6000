"""One `check`, as two functions of flat lists of tensors: the kernel's and the reference's, each with its gradients."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import Any

import torch
from kassay_adapter import Failure, torch_compile
from kassay_adapter.tensors import bits

from kassay.checks import nesting
from kassay.checks.held import Tensor, swapped
from kassay.checks.inputs import DTYPE_NAMES, Arguments, Input, Names
from kassay.checks.layout import buffers_of
from kassay.checks.on_cpu import OnCpu
from kassay.checks.options import Options
from kassay.checks.state import values_restored

_KERNEL, _REFERENCE = 0, 1


class MissingOutput(Failure):
    def __init__(self, message: str) -> None:
        super().__init__("error", message)


@dataclass(eq=False)
class Output:
    name: str
    steps: nesting.Steps  # in the result
    shape: tuple[int, ...]
    dtype: Any
    is_complex: bool
    upstream: str = ""  # the name of the gradient that flows into it, if one does


class _Writable(torch.autograd.Function):  # type: ignore[misc,unused-ignore]
    """The same memory as a leaf, which autograd would not let a kernel write to."""

    @staticmethod
    def forward(context: Any, leaf: Tensor) -> Tensor:
        return leaf.data

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        return gradients[0]


def _as_tensor(value: Any) -> Tensor:
    """None for what is no number."""
    if isinstance(value, bool | int | float):
        return torch.tensor(value, dtype=torch.float64 if isinstance(value, float) else None)
    if not isinstance(value, torch.Tensor):
        return None
    return torch.view_as_real(value.resolve_conj()) if value.is_complex() else value


def _output_words(result: Any, steps: nesting.Steps) -> list[str]:
    words = nesting.as_words(steps)
    if not steps:
        return ["out"]
    if isinstance(result, tuple | list):
        fields = getattr(result, "_fields", None) or getattr(result, "__match_args__", None)
        words[0] = fields[steps[0]] if fields else f"out{steps[0]}"
    return words


class Call:
    """Making one calls the reference on copies of the given tensors, to learn what it returns and what it writes."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self._names = Names()
        self.arguments = Arguments(options, self._names)
        self.inputs = self.arguments.inputs
        self.notes = self.arguments.notes
        self.buffers = buffers_of({one.name: one.given.detach() for one in self.inputs})
        self.outputs: list[Output] = []
        self.gradients: dict[str, Input] = {}  # by their own names
        devices = [one.given.device for one in self.inputs] + [tensor.device for tensor in self.arguments.held]
        self.device = next((device for device in devices if device.type == "cuda"), torch.device("cpu"))
        with self.callers_tensors_restored():
            self._learn_from_reference()
        if not self.outputs and not any(one.is_written for one in self.inputs):
            raise ValueError("`reference` returns no tensor and writes to none, so there is nothing to check")

    def callers_tensors_restored(self) -> AbstractContextManager[None]:
        return values_restored(self.arguments.held + self.arguments.passed_through)

    @property
    def autocast_dtype(self) -> Any:
        kind = self.device.type
        return torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else None

    @property
    def passed_names(self) -> list[str]:
        """Of what `run_kernel` is given."""
        return [one.name for one in self.inputs] + [output.upstream for output in self.outputs if output.upstream]

    def _copies(self) -> dict[str, Tensor]:
        return {name: copy for buffer in self.buffers for name, copy in buffer.copies().items()}

    @contextmanager
    def _bound(self, side: int, tensors: dict[str, Tensor]) -> Iterator[tuple[dict[str, Tensor], dict[str, Tensor]]]:
        """Gives each input as the function will see it, and the leaves that get its gradient."""
        seen, leaves, replacements = dict(tensors), {}, []
        for one in self.inputs:
            if one.holders:
                seen[one.name] = one.holders[side].tensor
                replacements.append((seen[one.name], tensors[one.name]))
                if one.wants_gradient and seen[one.name].requires_grad:
                    leaves[one.name] = seen[one.name]
            elif one.wants_gradient:
                leaves[one.name] = tensors[one.name].detach().requires_grad_()
                seen[one.name] = _Writable.apply(leaves[one.name])  # type: ignore[no-untyped-call,unused-ignore]
                seen[one.name].retain_grad()  # for a function that calls `backward` itself
        with swapped(replacements):
            yield seen, leaves

    def _learn_from_reference(self) -> None:
        copies = self._copies()
        with self._bound(_REFERENCE, copies) as (seen, leaves), torch_compile.eagerly():
            versions = {name: tensor._version for name, tensor in seen.items() if not tensor.is_inference()}
            args, kwargs = self.arguments.with_tensors(seen)
            try:
                with self._as_reference_holds(copies):
                    result = self.arguments.reference(*args, **kwargs)
                    values = self._learn_outputs(result)
                    self._learn_gradients(values, leaves)
            except torch.OutOfMemoryError:
                raise
            except Exception as error:
                raise ValueError(f"`reference` fails on the given `args`: {type(error).__name__}: {error}") from error
            for name in sorted(leaves.keys() - {one.name for one in self.gradients.values()}):
                self._note(f"the gradient of {name} is not checked: the reference gives it none")
            written = {name for name, version in versions.items() if seen[name]._version != version}
        for one in self.inputs:
            one.is_written = one.name in written or not torch.equal(bits(copies[one.name]), bits(one.given))

    def _as_reference_holds(self, tensors: dict[str, Tensor]) -> AbstractContextManager[None]:
        """A reference's own copy of a parameter may be wider than the kernel's, and its code may count on that."""
        replacements = []
        for one in self.inputs:
            if one.holders and one.reference_dtype != one.dtype:
                replacements.append((one.holders[_REFERENCE].tensor, tensors[one.name].to(one.reference_dtype)))
        return swapped(replacements)

    def _learn_outputs(self, result: Any) -> list[Tensor]:
        values = []
        for steps, leaf in nesting.leaves(result):
            value = _as_tensor(leaf)
            if value is None and (leaf is None or isinstance(leaf, str | tuple | list | dict | torch.dtype)):
                continue
            if value is None or value.dtype not in DTYPE_NAMES or value.layout != torch.strided:
                kind = type(leaf).__name__ if value is None else f"tensor of {value.dtype} and {value.layout}"
                raise TypeError(f"its result{nesting.as_code(steps)} is a {kind}, which cannot be compared")
            if value.is_cuda and self.device.type == "cpu":
                self.device = value.device
            name = self._names.new(*_output_words(result, steps))
            is_complex = isinstance(leaf, torch.Tensor) and leaf.is_complex()
            self.outputs.append(Output(name, steps, tuple(value.shape), value.dtype, is_complex))
            values.append(value)
        return values

    def _learn_gradients(self, values: list[Tensor], leaves: dict[str, Tensor]) -> None:
        flowing = [value for value in values if value.requires_grad]
        if not flowing or not leaves:
            return
        upstream = [torch.ones_like(value) for value in flowing]
        # Part of the graph may be the caller's, behind a tensor that the reference holds.
        found = torch.autograd.grad(flowing, list(leaves.values()), upstream, retain_graph=True, allow_unused=True)
        reached = {name for name, gradient in zip(leaves, found, strict=True) if gradient is not None}
        self.gradients = {self._names.new(one.name, "grad"): one for one in self.inputs if one.name in reached}
        for output, value in zip(self.outputs, values, strict=True):
            if reached and value.requires_grad:
                output.upstream = self._names.new(output.name, "grad")

    def _narrower_dtypes(self, output: Output) -> set[Any]:
        dtypes = {one.given.dtype for one in self.inputs if one.given.is_floating_point()}
        if any(dtype.itemsize == 1 for dtype in dtypes):
            dtypes |= {torch.float16, torch.bfloat16}
        if torch.float64 not in dtypes:
            dtypes.add(torch.float32)
        is_wide = output.dtype in (torch.float32, torch.float64)
        return {dtype for dtype in dtypes if is_wide and dtype.itemsize < output.dtype.itemsize}

    @property
    def needs_trial_call(self) -> bool:
        return any(self._narrower_dtypes(output) for output in self.outputs)

    def take_dtypes_from_trial_call(self) -> None:
        """Many references end in `.float()` or `.double()`, where the kernel stores its inputs' dtype.

        To allow for either unseen would loosen the bound of a kernel that does store f32.
        """
        # What it raises, it will raise again when it is launched.
        with suppress(Exception), self.callers_tensors_restored(), self._bound(_KERNEL, self._copies()) as (seen, _):
            args, kwargs = self.arguments.with_tensors(seen)
            for output, value in zip(self.outputs, self._pick(self.arguments.kernel(*args, **kwargs)), strict=True):
                if value.dtype in self._narrower_dtypes(output):
                    output.dtype = value.dtype

    def _pick(self, result: Any) -> list[Tensor]:
        values = [_as_tensor(nesting.follow(result, output.steps)) for output in self.outputs]
        for output, value in zip(self.outputs, values, strict=True):
            if value is None:
                place = f"its result{nesting.as_code(output.steps)}"
                found = type(nesting.follow(result, output.steps)).__name__
                raise MissingOutput(f"`kernel` must return what `reference` does, but {place} is a {found}, no tensor")
        return values

    def _backward(self, values: list[Tensor], leaves: dict[str, Tensor], tensors: dict[str, Tensor]) -> list[Tensor]:
        """A gradient that does not arrive is zero."""
        flowing, upstream = [], []
        for output, value in zip(self.outputs, values, strict=True):
            if output.upstream and not value.requires_grad:
                self._note(f"the kernel's {output.name} has no gradient; if it need not, detach the reference's")
            elif output.upstream and value.shape == tensors[output.upstream].shape:
                flowing.append(value)
                upstream.append(tensors[output.upstream].to(value))
        wanted = [leaves[one.name] for one in self.gradients.values()]
        found: Any = [None] * len(wanted)
        if flowing:
            found = torch.autograd.grad(flowing, wanted, upstream, allow_unused=True)
        return [torch.zeros_like(leaf) if one is None else one for leaf, one in zip(wanted, found, strict=True)]

    def _note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def run_kernel(self, *passed: Tensor) -> list[Tensor]:
        """Returns the outputs, and then the gradients."""
        in_image = dict(zip(self.passed_names, passed, strict=True))
        # A kernel on a GPU may want some of its tensors, such as lengths, on the host.
        moved = {one.name: in_image[one.name].cpu() for one in self.inputs if one.is_on_cpu and passed[0].is_cuda}
        tensors = in_image | moved
        with self._bound(_KERNEL, tensors) as (seen, leaves):
            args, kwargs = self.arguments.with_tensors(seen)
            values = self._pick(self.arguments.kernel(*args, **kwargs))
            gradients = []
            if self.gradients:
                before = [value.detach().clone() for value in values]
                gradients = self._backward(values, leaves, tensors)
                # A backward pass may reuse an output's memory. If not, that memory is what has guard bands.
                pairs = zip(values, before, strict=True)
                values = [value if torch.equal(bits(value), bits(copy)) else copy for value, copy in pairs]
        for name, tensor in moved.items():
            if not torch.equal(bits(in_image[name]).cpu(), bits(tensor)):
                in_image[name].copy_(tensor)
        return values + gradients

    def with_own_integers(self, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        """A function is given every integer as an i64."""
        dtypes = {one.name: one.dtype for one in self.inputs if not one.dtype.is_floating_point}
        return {name: tensor.to(dtypes[name]) if name in dtypes else tensor for name, tensor in tensors.items()}

    def run_reference(self, tensors: dict[str, Tensor], in_f64: bool) -> dict[str, Tensor]:
        """On the CPU. Returns all that is checked, by name."""
        tensors = self.with_own_integers(tensors)
        written = [one.name for one in self.inputs if one.is_written]
        for buffer in self.buffers:
            if any(name in buffer.tensors for name in written):
                tensors |= buffer.overlapping_again(tensors)
        with self._bound(_REFERENCE, tensors) as (seen, leaves), torch_compile.eagerly():
            args, kwargs = self.arguments.with_tensors(seen)
            with nullcontext() if in_f64 else self._as_reference_holds(tensors):
                with OnCpu(widens=in_f64):
                    values = self._pick(self.arguments.reference(*args, **kwargs))
                    values = [value.contiguous() for value in values]  # which brings a held one to the CPU
                gradients = self._backward(values, leaves, tensors) if self.gradients else []
        if in_f64 and self.autocast_dtype:
            with OnCpu(widens=True):  # the gradient of an f32 tensor comes back through its narrow copy
                gradients = [gradient.to(self.autocast_dtype) for gradient in gradients]
        names = [*written, *(output.name for output in self.outputs), *self.gradients]
        results = [*(tensors[name] for name in written), *values, *gradients]
        return {name: result.detach() for name, result in zip(names, results, strict=True)}
