"""Imports the user's code, and finds a kernel or a function in it."""

import ast
import importlib
import importlib.util
import os
import sys
import zlib
from pathlib import Path
from types import ModuleType
from typing import Any

from .dtypes import DTYPES_BY_NAME
from .failure import Failure, compiling
from .request import Kernel, Spelling

_CONSTANTS = {"true": True, "false": False, "null": None, "inf": float("inf"), "nan": float("nan")}

_search_folder: str | None = None
_modules_before: set[str] | None = None  # top-level names that were loaded before any of the user's code
_user_packages: set[str] = set()
_files: set[str] = set()


def _search_in(folder: str) -> None:
    """Puts `folder` first on the import path, in place of the last one, whose modules may have the same names."""
    global _search_folder
    if folder == _search_folder:
        return
    if _search_folder is not None:
        sys.path.remove(_search_folder)
        for name, file in _user_modules().items():
            top = os.path.join(_search_folder, name.partition(".")[0])
            if file == top + ".py" or file.startswith(top + os.sep) or os.path.dirname(file) == _search_folder:
                del sys.modules[name]
    sys.path.insert(0, folder)
    _search_folder = folder


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise Failure("error", f"no such file: {path}")
    _files.add(str(path))
    root = path.parent
    while (root / "__init__.py").exists() and root != root.parent:
        root = root.parent
    _search_in(str(root))
    if root != path.parent:
        return importlib.import_module(".".join(path.relative_to(root).with_suffix("").parts))
    # The file's own name could be that of a module which is loaded already.
    name = f"{path.stem.replace('.', '_')}_{zlib.crc32(bytes(path)):08x}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        if spec is None or spec.loader is None:
            raise Failure("error", f"not a Python file: {path}")
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def import_source(source: str, folder: str) -> ModuleType:
    """The module for a file, whose siblings it can import, or for a name, which is sought in `folder` first."""
    global _modules_before
    if _modules_before is None:
        _modules_before = {name.partition(".")[0] for name in sys.modules} | {"__mp_main__"}
    # Python trusts a .pyc by size and whole seconds, which a quick edit defeats.
    writes, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        if source.endswith(".py") or os.sep in source:
            return _import_file(Path(os.path.abspath(os.path.join(folder, source))))
        _search_in(folder)
        _user_packages.add(source.partition(".")[0])
        return importlib.import_module(source)
    finally:
        sys.dont_write_bytecode = writes


def _user_modules() -> dict[str, str]:
    """The file of each module that came in with the user's code and is not part of the installation."""
    if _modules_before is None:
        return {}
    installed = (os.path.dirname(os.__file__), os.environ.get("KASSAY_SCRATCH") or "\0")
    found = {}
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        if top in _modules_before and top not in _user_packages:
            continue
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and (
            top in _user_packages or not (file.startswith(installed) or "-packages/" in file)
        ):
            found[name] = file
    return found


def files_read() -> set[str]:
    return {file for file in (*_files, *_user_modules().values()) if os.path.isfile(file)}


def forget_files_read() -> None:
    _files.clear()


def _literal(node: ast.expr, spell: Spelling) -> Any:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) if name in DTYPES_BY_NAME:
            return spell(DTYPES_BY_NAME[name])
        case ast.Name(id=name) if name in _CONSTANTS:
            return _CONSTANTS[name]
        case ast.UnaryOp(op=ast.USub(), operand=ast.Name(id="inf")):
            return float("-inf")
        case ast.List(elts=items):
            return [_literal(item, spell) for item in items]
        case ast.Tuple(elts=items):
            return tuple(_literal(item, spell) for item in items)
    try:
        return ast.literal_eval(node)
    except ValueError:
        raise Failure("error", f"`entry` takes literals and dtypes, not {ast.unparse(node)}") from None


def _evaluate(node: ast.expr, module: ModuleType, spell: Spelling) -> Any:
    match node:
        case ast.Name(id=name):
            return _member(module, name)
        case ast.Attribute(value=owner, attr=name):
            return _member(_evaluate(owner, module, spell), name)
        case ast.Call(func=callee, args=args, keywords=keywords) if all(keyword.arg for keyword in keywords):
            named = {str(keyword.arg): _literal(keyword.value, spell) for keyword in keywords}
            return call_factory(_evaluate(callee, module, spell), *(_literal(arg, spell) for arg in args), **named)
    raise Failure("error", f"`entry` must be a name or a call, not {ast.unparse(node)}")


def _member(owner: object, name: str) -> Any:
    if not hasattr(owner, name):
        raise Failure("error", f"{getattr(owner, '__file__', owner)} has no `{name}`")
    return getattr(owner, name)


def call_factory(factory: Any, /, *args: Any, **named: Any) -> Any:
    """Calls a function that makes a kernel. Wrong arguments are the suite's fault; what it raises is a verdict."""
    import inspect

    name = getattr(factory, "__name__", "the entry")
    try:
        signature = getattr(factory, "signature", None)  # TileLang's jit wrapper takes anything, and keeps this
        (signature if isinstance(signature, inspect.Signature) else inspect.signature(factory)).bind(*args, **named)
    except TypeError as error:
        raise Failure("error", f"cannot call {name}: {error}") from None
    with compiling():
        return factory(*args, **named)


def find_entry(kernel: Kernel, spell: Spelling) -> Any:
    """What `kernel.entry` names, or the result of the call that it spells."""
    module = import_source(kernel.source, kernel.folder)
    try:
        expression = ast.parse(kernel.entry.strip(), mode="eval").body
    except SyntaxError:
        raise Failure("error", f"`entry` must be a name or a call, not {kernel.entry!r}") from None
    return _evaluate(expression, module, spell)


def find_function(reference: str, folder: str = ".") -> Any:
    """The function that `file.py:name` or `module:name` names."""
    source, _, name = reference.rpartition(":")
    if not source:
        raise Failure("error", f"expected FILE:NAME, not {reference!r}")
    return _member(import_source(source, folder), name)
