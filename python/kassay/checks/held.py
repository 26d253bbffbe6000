"""The tensors that a kernel or a reference holds and is not passed: a module's parameters, or a closure's variables."""

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType
from typing import Any

import torch

from kassay.checks import nesting

Tensor = Any


@dataclass(frozen=True, eq=False)
class Held:
    tensor: Tensor
    name: str  # within its module, or else its variable's
    code: str  # an expression that gives it


def _names_used(code: CodeType) -> list[str]:
    inner = [name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names_used(constant)]
    return [*code.co_names, *inner]


class Holdings:
    """All that can be reached from a function, and from `others`: its arguments that may hold more, by their code."""

    def __init__(self, function: Any, others: Iterable[tuple[str, Any]]) -> None:
        self.tensors: list[Held] = []
        self.integers: set[int] = set()
        self._seen: dict[int, object] = {}
        self._names: set[str] = set()  # that the functions on the way use, as globals or as attributes
        self._visit(function, "kernel", "kernel")
        for code, value in others:
            self._visit(value, "held", code)

    def _visit(self, value: Any, name: str, code: str) -> None:
        if id(value) in self._seen or isinstance(value, type | ModuleType):
            return
        self._seen[id(value)] = value
        if isinstance(value, torch.Tensor):
            if type(value) in (torch.Tensor, torch.nn.Parameter) and value.layout == torch.strided:
                self.tensors.append(Held(value, name, code))
        elif isinstance(value, int):
            self.integers.add(value)
        elif isinstance(value, torch.nn.Module):
            self._visit_module(value, code)
        elif isinstance(value, FunctionType):
            self._visit_function(value, code)
        elif inspect.ismethod(value):
            self._visit(value.__func__, name, f"{code}.__func__")
            self._visit(value.__self__, name, f"{code}.__self__")
        elif isinstance(value, functools.partial):
            for part in ("func", "args", "keywords"):
                self._visit(getattr(value, part), "bound", f"{code}.{part}")
        elif inside := nesting.children(value):
            for step, child in inside.items():
                self._visit(child, f"{name}_{nesting.as_words((step,))[0]}", code + nesting.as_code((step,)))
        else:
            self._visit_object(value, code)

    def _visit_module(self, module: Any, code: str) -> None:
        for path, part in module.named_modules():
            owner = f"{code}.get_submodule({path!r})" if path else code
            for name, value in {**part._parameters, **part._buffers, **vars(part)}.items():
                if isinstance(value, torch.Tensor):
                    # torch.compile puts a module inside another.
                    full_name = f"{path}.{name}".replace("_orig_mod.", "").lstrip(".")
                    self._visit(value, full_name, f"getattr({owner}, {name!r})")

    def _visit_function(self, function: FunctionType, code: str) -> None:
        is_installed = "-packages/" in function.__code__.co_filename
        names = _names_used(function.__code__)
        if is_installed:
            # A library's own tensors are its caches. But it may be a decorator round the user's code.
            self._visit(getattr(function, "__wrapped__", None), "", f"{code}.__wrapped__")
            return
        self._names.update(names)
        for index, cell in enumerate(function.__closure__ or ()):
            try:
                contents = cell.cell_contents
            except ValueError:
                continue  # a variable that is not yet assigned
            self._visit(contents, function.__code__.co_freevars[index], f"{code}.__closure__[{index}].cell_contents")
        self._visit(function.__defaults__, "default", f"{code}.__defaults__")
        for name in names:
            value = function.__globals__.get(name)
            if not isinstance(value, FunctionType) or value.__globals__ is function.__globals__:
                self._visit(value, name, f"{code}.__globals__[{name!r}]")

    def _visit_object(self, value: Any, code: str) -> None:
        """Such as a test's `self`."""
        for name, member in list(getattr(value, "__dict__", {}).items()):
            if name in self._names and isinstance(member, torch.Tensor | torch.nn.Module):
                self._visit(member, name, f"{code}.{name}")


def _is_equal(mine: Held, theirs: Held) -> bool:
    """A reference's weights are often a wider copy of the kernel's."""
    one, other = mine.tensor.detach(), theirs.tensor.detach()
    if one.shape != other.shape or one.is_floating_point() != other.is_floating_point():
        return False
    return bool(torch.equal(one.double(), other.to(one).double()))


def pair(kernels: list[Held], references: list[Held]) -> list[tuple[Held, Held]]:
    """Each of the kernel's tensors with the one that stands for it in the reference, if there is no doubt which."""
    rules: list[Callable[[Held, Held], bool]] = [
        lambda mine, theirs: mine.tensor is theirs.tensor,
        lambda mine, theirs: mine.name == theirs.name and _is_equal(mine, theirs),
        lambda mine, theirs: mine.tensor.requires_grad and theirs.tensor.requires_grad and _is_equal(mine, theirs),
    ]
    partners: dict[Held, Held] = {}
    for rule in rules:
        free = [theirs for theirs in references if theirs not in partners.values()]
        matches = [(mine, theirs) for mine in kernels if mine not in partners for theirs in free if rule(mine, theirs)]
        for mine, theirs in matches:
            if sum(one is mine or other is theirs for one, other in matches) == 1:
                partners[mine] = theirs
    return [(mine, partners[mine]) for mine in kernels if mine in partners]


@contextmanager
def swapped(replacements: list[tuple[Tensor, Tensor]]) -> Iterator[None]:
    """Each tensor lies in its replacement's memory for a while. Unlike functional_call, this reaches into closures."""
    originals = [(tensor, tensor.data, tensor.grad) for tensor, _ in replacements]
    torch.clear_autocast_cache()  # it would hold narrow copies of the earlier values
    try:
        for tensor, replacement in replacements:
            tensor.grad = None
            tensor.data = replacement
        yield
    finally:
        for tensor, original, gradient in originals:
            tensor.data = original
            tensor.grad = gradient
        torch.clear_autocast_cache()
