"""`accept=`: which outputs a function judges, and how it is called."""

import inspect
from collections.abc import Mapping
from typing import Any

from kassay.checks.call import Call
from kassay.checks.held import Tensor
from kassay.checks.on_cpu import OnCpu
from kassay.checks.options import Function


def judges_of(call: Call) -> dict[str, Function]:
    """By the name of the output."""
    accept = call.options.accept
    if accept is None:
        return {}
    dtypes = {output.name: output.dtype for output in call.outputs}
    dtypes |= {one.name: one.dtype for one in call.inputs if one.is_written and one.name not in dtypes}
    names = list(dtypes)
    if not isinstance(accept, Mapping):
        meant = names if len(names) == 1 else [name for name in names if not dtypes[name].is_floating_point]
        if len(meant) != 1:
            raise ValueError(f"`accept` must be a dict, to say which output it judges: {', '.join(names)}")
        accept = {meant[0]: accept}
    judges = {}
    for key, function in accept.items():
        name = names[key] if isinstance(key, int) and 0 <= key < len(names) else key
        if name not in names:
            raise ValueError(f"`accept` has {key!r}, which is none of the outputs: {', '.join(names)}")
        _arguments(call, function, dict.fromkeys(_tensor_names(call)))
        judges[name] = function
    return judges


def _tensor_names(call: Call) -> list[str]:
    before = [f"{one.name}_before" for one in call.inputs if one.is_written]
    return [*(one.name for one in call.inputs), *before, *(output.name for output in call.outputs)]


def _arguments(call: Call, function: Function, tensors: dict[str, Tensor]) -> tuple[list[Any], dict[str, Any]]:
    """By name if it asks only for what there is, and otherwise the args and then the outputs, in order."""
    args, kwargs = call.arguments.with_tensors(tensors)
    known = {**call.arguments.by_parameter(args), **kwargs, **{name: tensors[name] for name in _tensor_names(call)}}
    signature = inspect.signature(function)
    if all(name in known for name in signature.parameters):
        return [], {name: known[name] for name in signature.parameters}
    positional = [*args, *(tensors[output.name] for output in call.outputs)]
    named = {name: value for name, value in kwargs.items() if name in signature.parameters}
    try:
        signature.bind(*positional, **named)
    except TypeError:
        raise TypeError(
            f"`accept` must take the args and then the outputs, or any of these by name: {', '.join(known)}"
        ) from None
    return positional, named


def run_judge(call: Call, function: Function, tensors: dict[str, Tensor]) -> Any:
    args, kwargs = _arguments(call, function, call.with_own_integers(tensors))
    with OnCpu(widens=True):
        return function(*args, **kwargs)
