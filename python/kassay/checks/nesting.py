"""Tuples, lists, dicts and dataclasses, as trees.

torch's pytree tells a tuple from a list and from `torch.return_types.topk`, in which kernels and references differ.
"""

import copy
import dataclasses
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple


class Field(NamedTuple):
    """The step into a dataclass. Every other step is a subscript."""

    name: str


Steps = tuple[Any, ...]


def children(value: Any) -> dict[Any, Any]:
    if isinstance(value, dict):
        return dict(value)
    if isinstance(value, tuple | list):
        return dict(enumerate(value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {Field(field.name): getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return {}


def leaves(value: Any, steps: Steps = ()) -> Iterator[tuple[Steps, Any]]:
    inside = children(value)
    if not inside:
        yield steps, value
    for step, child in inside.items():
        yield from leaves(child, (*steps, step))


def follow(value: Any, steps: Steps) -> Any:
    """None if there is nothing there."""
    for step in steps:
        value = children(value).get(step)
    return value


def changed(value: Any, change: Callable[[Steps, Any], Any], steps: Steps = ()) -> Any:
    """`change` is asked of every part, from the outside in. A container in which nothing changes stays that object."""
    value = change(steps, value)
    old = children(value)
    new = {step: changed(child, change, (*steps, step)) for step, child in old.items()}
    if all(new[step] is child for step, child in old.items()):
        return value
    if isinstance(value, tuple):
        return getattr(value, "_make", type(value))(new.values())
    made = copy.copy(value)
    for step, child in new.items():
        if isinstance(step, Field):
            object.__setattr__(made, step.name, child)  # it may be frozen
        else:
            made[step] = child
    return made


def as_code(steps: Steps) -> str:
    return "".join(f".{step.name}" if isinstance(step, Field) else f"[{step!r}]" for step in steps)


def as_words(steps: Steps) -> list[str]:
    return [step.name if isinstance(step, Field) else str(step) for step in steps]
