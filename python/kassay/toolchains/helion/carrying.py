"""Restates the Triton that Helion generates as suites of their own."""

import ast
import inspect
from pathlib import Path
from typing import Any

import torch
from kassay_adapter import Build, Json
from kassay_adapter.dtypes import DTYPES
from kassay_adapter.patching import replaced
from kassay_adapter.tensors import blank_args
from kassay_adapter.torch_adapter import Program
from triton.runtime.jit import JITFunction

from kassay.toolchains.alteration import keep_carried
from kassay.toolchains.triton.jit import driver_for

_SHORT_NAMES = {dtype.name: name for name, dtype in DTYPES.items()}


def _device_code(function: Any) -> str:
    """The generated module less its host code, and less the imports that only that needs."""
    module = ast.parse(Path(inspect.getfile(function.fn)).read_text(encoding="utf-8"))
    body = [node for node in module.body if not isinstance(node, ast.FunctionDef) or node.decorator_list]
    used = {node.id for statement in body for node in ast.walk(statement) if isinstance(node, ast.Name)}

    def is_needed(node: ast.stmt) -> bool:
        is_import = isinstance(node, ast.Import | ast.ImportFrom)
        return not is_import or any((alias.asname or alias.name) in used for alias in vars(node)["names"])

    return "\n".join(ast.unparse(node) for node in body if is_needed(node)) + "\n"


def _arg(name: str, value: Any, suites_args: dict[int, str]) -> Json:
    if not isinstance(value, torch.Tensor):
        return {"name": name, "dtype": {bool: "bool", int: "i64", float: "f64"}[type(value)], "value": value}
    dtype = _SHORT_NAMES[str(value.dtype).removeprefix("torch.")]
    arg = {"name": name, "dtype": dtype, "shape": [value.untyped_storage().nbytes() // value.element_size()]}
    return arg | ({"of": suites_args[value.data_ptr()]} if value.data_ptr() in suites_args else {})


def carry(program: Program, build: Build, device: str) -> None:
    """Runs the host code on blank tensors, and keeps a suite for each launch. Nothing is compiled."""
    launches: list[tuple[Any, Any, Json]] = []

    def record(function: Any, *args: Any, grid: Any, warmup: bool, **named: Any) -> None:
        launches.append((function, grid, dict(zip(function.arg_names, args, strict=False)) | named))

    inputs = blank_args(build.passed, device)
    with driver_for(build), replaced(JITFunction, "run", record):
        result = program(*inputs)
    results = result if isinstance(result, tuple | list) else [result]
    values = [*zip(build.passed, inputs, strict=True)]
    values += [(arg, results[arg.returned]) for arg in build.args if arg.returned is not None]
    suites_args = {value.data_ptr(): arg.name for arg, value in values if isinstance(value, torch.Tensor)}
    for function, grid, given in launches:
        names = [param.name for param in function.params if not param.is_constexpr]
        params = {name: value for name, value in given.items() if name not in names and value is not None}
        kernel = {"toolchain": "triton", "source": "kernel.py", "entry": function.__name__, "grid": list(grid)}
        args = [_arg(name, given[name], suites_args) for name in names]
        keep_carried(build, kernel | {"params": params}, args, _device_code(function))
