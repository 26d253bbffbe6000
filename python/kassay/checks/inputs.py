"""Finds the tensors that go into a call, and names them."""

import inspect
import keyword
import re
from dataclasses import dataclass, field
from typing import Any

import torch
from kassay_adapter.dtypes import DTYPES

from kassay.checks import nesting
from kassay.checks.held import Held, Holdings, Tensor, pair
from kassay.checks.options import Function, Kept, Options, unwrapped

DTYPE_NAMES = {getattr(torch, dtype.name): name for name, dtype in DTYPES.items() if hasattr(torch, dtype.name)}


@dataclass(eq=False)
class Input:
    name: str
    given: Tensor
    is_kept: bool
    places: list[nesting.Steps] = field(default_factory=list)  # in (args, kwargs)
    holders: tuple[Held, Held] | None = None  # or else in the kernel and in the reference
    is_written: bool = False  # by the reference
    is_clobbered: bool = False

    def __post_init__(self) -> None:
        # A held tensor is swapped for others while it is called with.
        self.dtype = self.given.dtype
        self.reference_dtype = self.holders[1].tensor.dtype if self.holders else self.dtype
        self.is_on_cpu = bool(self.given.is_cpu)
        self.wants_gradient = bool(self.given.requires_grad and torch.is_grad_enabled())


class Names:
    """Makes words into identifiers that differ."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def new(self, *words: str) -> str:
        name = re.sub(r"\W+", "_", "_".join(words), flags=re.ASCII)[:80]
        if not name.isidentifier():
            name = f"arg_{name}"
        while name in self._taken or keyword.iskeyword(name):
            name += "_"
        self._taken.add(name)
        return name


def _signature(function: Function) -> inspect.Signature | None:
    try:
        return inspect.signature(function.forward if isinstance(function, torch.nn.Module) else function)
    except (TypeError, ValueError):
        return None  # a function of an extension has none


def _positional_names(function: Function) -> list[str]:
    signature = _signature(function)
    parameters = signature.parameters.values() if signature else ()
    return [one.name for one in parameters if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)]


def _require_fitting(name: str, function: Function, args: Any, kwargs: Any) -> None:
    try:
        signature = inspect.signature(getattr(function, "forward", function), follow_wrapped=False)
    except (TypeError, ValueError):
        return
    try:
        if not isinstance(function, type):
            signature.bind(*args, **kwargs)
    except TypeError as error:
        raise TypeError(f"`{name}` cannot be called with these `args` and `kwargs`: {error}") from None


def is_drawable(tensor: Tensor) -> bool:
    return tensor.dtype in DTYPE_NAMES and tensor.layout == torch.strided and tensor.numel() > 0


class Arguments:
    """What a call is given. `passed_through` are the tensors that a suite cannot describe."""

    def __init__(self, options: Options, names: Names) -> None:
        self.kernel, self.reference = unwrapped(options.kernel), unwrapped(options.reference)
        self.inputs: list[Input] = []
        self.passed_through: list[Tensor] = []
        self.notes: list[str] = []
        self._names = names
        self._kept_places: list[nesting.Steps] = []
        self.values = nesting.changed((tuple(options.args), dict(options.kwargs)), self._unwrap)
        _require_fitting("kernel", self.kernel, *self.values)
        _require_fitting("reference", self.reference, *self.values)
        self._parameters = [_positional_names(self.kernel), _positional_names(self.reference)]

        modules = []
        keeps_held = isinstance(options.kernel, Kept) or isinstance(options.reference, Kept)
        for steps, value in nesting.leaves(self.values):
            if isinstance(value, torch.Tensor):
                self._add_passed(steps, value)
            elif isinstance(value, torch.nn.Module):
                modules.append((("args", "kwargs")[steps[0]] + nesting.as_code(steps[1:]), value))
                keeps_held = keeps_held or self._is_kept(steps)
        kernels, references = Holdings(self.kernel, modules), Holdings(self.reference, modules)
        self.held = [one.tensor for one in kernels.tensors + references.tensors]
        passed_integers = {value for _, value in nesting.leaves(self.values) if isinstance(value, int)}
        self.integers = passed_integers | kernels.integers | references.integers
        self._add_held(kernels.tensors, references.tensors, keeps_held)
        self._mark_clobbered(options.clobbers)

    def _unwrap(self, steps: nesting.Steps, value: Any) -> Any:
        if isinstance(value, Kept):
            self._kept_places.append(steps)
        return unwrapped(value)

    def _is_kept(self, steps: nesting.Steps) -> bool:
        return any(steps[: len(place)] == place for place in self._kept_places)

    def _words_for(self, steps: nesting.Steps) -> list[str]:
        is_keyword, first, *rest = steps
        if not is_keyword:
            first = next((names[first] for names in self._parameters if first < len(names)), f"arg{first}")
        return [first, *nesting.as_words(tuple(rest))]

    def _add_passed(self, steps: nesting.Steps, tensor: Tensor) -> None:
        words = self._words_for(steps)
        if tensor.device.type not in ("cpu", "cuda"):
            raise ValueError(f"in `args`, {'_'.join(words)} is on {tensor.device}; it must be on the CPU or on CUDA")
        if not is_drawable(tensor):
            if tensor.requires_grad and tensor.numel() and torch.is_grad_enabled():
                kind = f"{tensor.dtype} and {tensor.layout}"
                raise TypeError(f"in `args`, {'_'.join(words)} is {kind}, and its gradient cannot be checked")
            self.passed_through.append(tensor)
            return
        found = next((one for one in self.inputs if one.given is tensor), None)
        if found is None:
            found = Input(self._names.new(*words), tensor, is_kept=not tensor.is_floating_point())
            self.inputs.append(found)
        found.places.append(steps)
        found.is_kept = found.is_kept or self._is_kept(steps)

    def _add_held(self, kernels: list[Held], references: list[Held], is_kept: bool) -> None:
        pairs = [both for both in pair(kernels, references) if is_drawable(both[0].tensor)]
        # Anything else that is held may have been worked out from the parameters, as a packed copy is.
        are_all_shared = len(pairs) == len(kernels) == len(references)
        may_draw = are_all_shared and all(isinstance(one.tensor, torch.nn.Parameter) for one in kernels) and not is_kept
        for mine, theirs in pairs:
            if mine.tensor.is_leaf and theirs.tensor.is_leaf:
                stays = not may_draw or not mine.tensor.is_floating_point()
                self.inputs.append(Input(self._names.new(mine.name), mine.tensor, stays, holders=(mine, theirs)))
            elif torch.is_grad_enabled():
                raise ValueError(f"`kernel` holds {mine.name}, which needs a gradient and is no leaf: put it in `args`")
        for mine in kernels:
            if all(mine is not paired for paired, _ in pairs):
                self._remark_on_unpaired(mine, references)

    def _remark_on_unpaired(self, mine: Held, references: list[Held]) -> None:
        are_modules = isinstance(self.kernel, torch.nn.Module) and isinstance(self.reference, torch.nn.Module)
        has_namesake = any(one.name == mine.name and one.tensor.shape == mine.tensor.shape for one in references)
        if are_modules and has_namesake and isinstance(mine.tensor, torch.nn.Parameter) and is_drawable(mine.tensor):
            raise ValueError(
                f"`kernel` and `reference` have different values for {mine.name}: "
                "call reference.load_state_dict(kernel.state_dict()) first"
            )
        if mine.tensor.requires_grad and torch.is_grad_enabled():
            self.notes.append(f"the gradient of {mine.name} is not checked: the reference holds no tensor equal to it")

    def _mark_clobbered(self, clobbers: Any) -> None:
        if clobbers is None or isinstance(clobbers, bool):
            for one in self.inputs:
                one.is_clobbered = bool(clobbers)
            return
        for wanted in clobbers if isinstance(clobbers, tuple | list | set | frozenset) else [clobbers]:
            if not isinstance(unwrapped(wanted), torch.Tensor | str | int):
                raise TypeError(f"`clobbers` takes tensors, names and positions, not {type(wanted).__name__}")
            meant = [one for one in self.inputs if self._is_meant(one, unwrapped(wanted))]
            if not meant:
                what = repr(wanted) if isinstance(wanted, str | int) else "a tensor"
                names = ", ".join(one.name for one in self.inputs)
                raise ValueError(f"`clobbers` has {what}, which is none of the inputs: {names}")
            for one in meant:
                one.is_clobbered = True

    def _is_meant(self, one: Input, wanted: Any) -> bool:
        if isinstance(wanted, torch.Tensor):
            return wanted is one.given
        if isinstance(wanted, int):
            return any(steps[:2] == (0, wanted) for steps in one.places)
        places = [(1, wanted), *((0, names.index(wanted)) for names in self._parameters if wanted in names)]
        return wanted == one.name or any(steps[:2] in places for steps in one.places)

    def by_parameter(self, args: Any) -> dict[str, Any]:
        return {name: arg for names in reversed(self._parameters) for name, arg in zip(names, args, strict=False)}

    def with_tensors(self, tensors: dict[str, Tensor]) -> tuple[Any, Any]:
        """The args and kwargs, with these in place of the given tensors."""
        by_place = {steps: tensors[one.name] for one in self.inputs for steps in one.places}
        args, kwargs = nesting.changed(self.values, lambda steps, value: by_place.get(steps, value))
        return args, kwargs
