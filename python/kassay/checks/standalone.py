"""Rewrites one check as plain modules, which need neither kassay nor a pytest session, for `kassay repro` to paste.

The test keeps its own text. A small `kassay.py` takes the place of the package: its `check` calls the kernel on the
repro's tensors, and ends the test.
"""

import ast
import inspect
import itertools
import sys
import textwrap
import tokenize
from pathlib import Path
from typing import Any

import torch
from kassay_adapter import Json

from kassay.checks import nesting
from kassay.checks.call import Call
from kassay.checks.current import Address
from kassay.checks.running import Tests, seed_for
from kassay.repro.modules import package_root

_STAND_IN = '''\
import dataclasses
import types

import torch

Finding = AssertionError
checks_passed_over = []
launch_inputs = []


class Launched(BaseException):
    """Ends the test, with what the kernel gave."""


def keep(value):
    return value


def check(kernel, reference, args, kwargs=None, **options):
    """In place of the test's own comparison: calls the kernel on this program's tensors."""
{body}
'''
_PASSING_OVER = """\
if len(checks_passed_over) < {count}:
    checks_passed_over.append(kernel)
    return types.SimpleNamespace(verdict="pass", smallest_error=0.0)
checks_passed_over.clear()"""
_ENTRY = """

def run_test(*tensors):
    launch_inputs[:] = tensors
    try:
{body}
    except Launched as launched:
        return launched.args
    raise RuntimeError("the test did not reach its check")
"""
_PYTESTS_FIXTURES = {
    "monkeypatch": ("import pytest", "pytest.MonkeyPatch()"),
    "tmp_path": ("import pathlib\nimport tempfile", "pathlib.Path(tempfile.mkdtemp())"),
}


def _argument_code(value: Any, code: str, tensors: dict[nesting.Steps, str], steps: nesting.Steps) -> str:
    if steps in tensors or not any(place[: len(steps)] == steps for place in tensors):
        return tensors.get(steps, code)
    parts = {
        step: _argument_code(child, code + nesting.as_code((step,)), tensors, (*steps, step))
        for step, child in nesting.children(value).items()
    }
    if isinstance(value, dict):
        return "{" + ", ".join(f"{step!r}: {part}" for step, part in parts.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(parts.values())}]"
    if isinstance(value, tuple):
        items = f"({', '.join(parts.values())},)"
        return f"{code}._make({items})" if hasattr(value, "_make") else items
    return f"dataclasses.replace({code}, {', '.join(f'{step.name}={part}' for step, part in parts.items())})"


def _launch_lines(call: Call) -> list[str]:
    """As `Call.run_kernel`. Each variable ends in `_in`, `_leaf` or `_out`, and so hides no other."""
    lines = [f"[{', '.join(f'{name}_in' for name in call.passed_names)}] = launch_inputs"]
    for one in call.inputs:
        tensor, leaf = f"{one.name}_in", f"{one.name}_leaf"
        if one.is_on_cpu and call.device.type == "cuda":
            lines.append(f"{tensor} = {tensor}.cpu()")
        if one.holders:
            lines += [f"{leaf} = {one.holders[0].code}", f"{leaf}.data = {tensor}"]
        elif one in call.gradients.values():
            lines.append(f"{leaf} = {tensor}.detach().requires_grad_()")
            lines += [f"{tensor} = {leaf}.clone()", f"{tensor}.data = {leaf}.data  # no leaf, but the same memory"]

    places = {steps: f"{one.name}_in" for one in call.inputs for steps in one.places}
    args, kwargs = call.arguments.values
    words = [_argument_code(arg, f"args[{index}]", places, (0, index)) for index, arg in enumerate(args)]
    words += [f"{key}={_argument_code(arg, f'kwargs[{key!r}]', places, (1, key))}" for key, arg in kwargs.items()]
    lines.append(f"result = kernel({', '.join(words)})")

    for output in call.outputs:
        value = f"result{nesting.as_code(output.steps)}"
        lines.append(f"{output.name}_out = " + (f"torch.view_as_real({value})" if output.is_complex else value))
    if not call.gradients:
        return [*lines, f"raise Launched({', '.join(f'{output.name}_out' for output in call.outputs)})"]
    outputs = ", ".join(f"{output.name}_out" for output in call.outputs)
    flows = ", ".join(f"({output.name}_out, {output.upstream}_in)" for output in call.outputs if output.upstream)
    return [
        *lines,
        f"outputs = [output.detach().clone() for output in [{outputs}]]",
        f"leaves = [{', '.join(f'{one.name}_leaf' for one in call.gradients.values())}]",
        f"flows = [(y, dy) for y, dy in [{flows}] if y.requires_grad and y.shape == dy.shape]",
        "for leaf in leaves:",
        "    leaf.grad = None",
        "torch.autograd.backward([y for y, _ in flows], [dy.to(y) for y, dy in flows], inputs=leaves)",
        "raise Launched(*outputs, *(torch.zeros_like(leaf) if leaf.grad is None else leaf.grad for leaf in leaves))",
    ]


def _is_pytests(decorator: ast.expr) -> bool:
    return ast.unparse(decorator).startswith(("pytest.", "fixture", "mark."))


def _copy_without_pytest(file: Path, copy: Path, ending: str = "") -> None:
    """Drops pytest's decorators, and makes its imports work outside its package."""
    with tokenize.open(file) as stream:
        lines = stream.readlines()
    package = file.parent.relative_to(package_root(file)).parts
    for node in ast.walk(ast.parse("".join(lines))):
        for decorator in filter(_is_pytests, getattr(node, "decorator_list", [])):
            for number in range(decorator.lineno - 1, decorator.end_lineno or decorator.lineno):
                lines[number] = ""
        if isinstance(node, ast.ImportFrom) and node.level:
            absolute = ".".join([*package[: len(package) + 1 - node.level], *filter(None, [node.module])])
            relative = "." * node.level + (node.module or "")
            lines[node.lineno - 1] = lines[node.lineno - 1].replace(f"from {relative} ", f"from {absolute} ", 1)
    copy.write_text("".join(lines) + ending, encoding=stream.encoding, errors="backslashreplace")


def _xunit_set_up(item: Any) -> list[str]:
    lines = []
    for name in ("setup_class", "setUpClass", "setup_method", "setUp"):
        if method := getattr(item.instance, name, None):
            argument = f"instance.{item.originalname}" if inspect.signature(method).parameters else ""
            # pytest takes it with or without @classmethod.
            is_bare = name == "setup_class" and getattr(method, "__self__", None) is item.instance
            lines.append("type(instance).setup_class(type(instance))" if is_bare else f"instance.{name}({argument})")
    return lines


class _TestCaller:
    """Writes the statements that pytest would have run: the fixtures, and then the test."""

    def __init__(self, tests: Tests, folder: Path) -> None:
        self.imports = ["import types", "import torch", "from kassay import Launched, launch_inputs"]
        self.lines: list[str] = []
        self._item = tests.item
        self._folder = folder
        self._copies: dict[Path, str] = {}
        self._values: dict[str, str] = {}
        if self._item.cls:
            self.lines.append(f"instance = {self._item.cls.__qualname__}()")
            self.lines += _xunit_set_up(self._item)
        self._seed: int | None = None
        for definition, request in tests.fixtures:
            self._set_up(definition, request, 0 if definition.scope == "function" else seed_for(definition.argname))
        test = f"instance.{self._item.originalname}" if self._item.cls else self._item.originalname
        self._add(f"{test}({self._keywords(self._item._fixtureinfo.argnames, None)})", 0)

    def _add(self, line: str, seed: int) -> None:
        if seed != self._seed:
            self.lines.append(f"torch.manual_seed({seed})")
            self._seed = seed
        self.lines.append(line)

    def _keywords(self, names: tuple[str, ...], request: Any) -> str:
        values = dict(self._values)
        if hasattr(request, "param"):
            values["request"] = f"types.SimpleNamespace(param={self._parameter(request.param)})"
        return ", ".join(f"{name}={values.get(name)}" for name in names)

    def _set_up(self, definition: Any, request: Any, seed: int) -> None:
        name, function = definition.argname, definition.func
        file = Path(inspect.getfile(inspect.unwrap(function)))
        if function.__name__ == "get_direct_param_fixture_func":
            self._values[name] = self._parameter(request.param)
        elif function.__module__.startswith("_pytest.") or "-packages/" in str(file):
            imports, self._values[name] = _PYTESTS_FIXTURES.get(name, ("", "None"))
            self.imports += filter(None, [imports])
        else:
            code = f"{self._function(function, file)}({self._keywords(definition.argnames, request)})"
            if inspect.isgeneratorfunction(function):
                self._add(f"{name}_steps = {code}", seed)
                code = f"next({name}_steps)"
            self._add(f"{name}_value = {code}", seed)
            self._values[name] = f"{name}_value"

    def _function(self, function: Any, file: Path) -> str:
        if inspect.ismethod(function):
            return f"instance.{function.__name__}"
        if file != self._item.path:
            module = self._copies.setdefault(file, f"fixtures_{len(self._copies)}")
            _copy_without_pytest(file, self._folder / f"{module}.py")
            self.imports.append(f"from {module} import {function.__name__}")
        return str(function.__name__)

    def _parameter(self, value: Any) -> str:
        return self._literal(value) or self._from_decorator(value) or "None"

    def _literal(self, value: Any) -> str | None:
        if type(value) is float:
            return repr(value) if abs(value) < float("inf") else f"float('{value}')"
        if value is None or type(value) in (bool, int, str, bytes, torch.dtype, torch.Size):
            return repr(value)
        if isinstance(value, torch.device):
            return f"torch.device('{value}')"
        if type(value) in (tuple, list):
            items = [self._literal(item) for item in value]
            text = "".join(f"{item}, " for item in items).strip()
            if None not in items:
                return f"[{text}]" if type(value) is list else f"({text})"
        return next((name for name, known in vars(self._item.module).items() if known is value), None)

    def _from_decorator(self, value: Any) -> str | None:
        """Such as a lambda: its place in the list that `parametrize` was given."""
        owners = filter(None, [self._item.function, self._item.cls])
        definitions: list[Any] = [ast.parse(textwrap.dedent(inspect.getsource(owner))).body[0] for owner in owners]
        calls = [one for definition in definitions for one in definition.decorator_list if isinstance(one, ast.Call)]
        for marker, node in itertools.product(self._item.iter_markers("parametrize"), calls):
            if len(marker.args) < 2 or len(node.args) < 2 or ast.unparse(node.args[0]) != repr(marker.args[0]):
                continue
            for steps in _places_of(value, list(marker.args[1])):
                return f"list({ast.unparse(node.args[1])}){nesting.as_code(steps)}"
        return None


def _places_of(value: Any, within: Any, steps: nesting.Steps = ()) -> list[nesting.Steps]:
    if within is value:
        return [steps]
    inside = nesting.children(within).items()
    return [place for step, child in inside for place in _places_of(value, child, (*steps, step))]


def write_standalone(call: Call, address: Address, tests: Tests, folder: Path) -> Json:
    """Returns the keys of a suite's `kernel` that name the result."""
    folder.mkdir(exist_ok=True)
    lines = _launch_lines(call)
    if address.number > 1:
        lines.insert(0, _PASSING_OVER.format(count=address.number - 1))
    stand_in = _STAND_IN.format(body=textwrap.indent("\n".join(lines), " " * 4))
    (folder / "kassay.py").write_text(stand_in, encoding="utf-8")

    caller = _TestCaller(tests, folder)
    # The writer follows these to the user's modules, and leaves them out.
    project = tests.item.config.rootpath
    roots = [path for path in sys.path if address.file.is_relative_to(path) or Path(path).is_relative_to(project)]
    caller.imports += [f"sys.path.append({root!r})" for root in roots if "-packages" not in root]
    ending = "\n\n" + "\n".join(dict.fromkeys(["import sys", *caller.imports])) + "\n"
    ending += _ENTRY.format(body=textwrap.indent("\n".join(caller.lines), " " * 8))
    source = folder / f"standalone_{address.file.name}"
    _copy_without_pytest(address.file, source, ending)
    return {"source": str(source), "entry": "run_test"}
