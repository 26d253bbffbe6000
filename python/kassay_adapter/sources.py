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
from .reads import reads
from .request import Kernel, Spelling

_CONSTANTS = {"true": True, "false": False, "null": None, "inf": float("inf"), "nan": float("nan")}

_search_folder: str | None = None
_imported: set[str] = set()  # the files and modules that the current variant asked for
_settings = ""  # of the current variant


class StaleExtension(Failure):
    """Python cannot load an extension module anew."""

    def __init__(self, message: str) -> None:
        super().__init__("error", message)
        self.spoils_worker = True


def _unload(modules: dict[str, str]) -> None:
    for name in modules:
        del sys.modules[name]
    reads.forget(modules.values())
    importlib.invalidate_caches()


def _modules_in(folder: str) -> dict[str, str]:
    local = {}
    for name, file in reads.user_modules().items():
        top = os.path.join(folder, name.partition(".")[0])
        if file == top + ".py" or file.startswith(top + os.sep) or os.path.dirname(file) == folder:
            local[name] = file
    return local


def unload_suites_code() -> None:
    """So that the next import finds its variables as they start. Installed packages and extensions stay."""
    if _search_folder is not None:
        _unload({name: file for name, file in _modules_in(_search_folder).items() if file.endswith(".py")})


def _search_in(folder: str) -> None:
    """Puts `folder` first on the import path, in place of the last one, whose modules may have the same names."""
    global _search_folder
    if folder == _search_folder:
        return
    if _search_folder is not None:
        sys.path.remove(_search_folder)
        _unload(_modules_in(_search_folder))
    sys.path.insert(0, folder)
    _search_folder = folder


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise Failure("error", f"no such file: {path}")
    _imported.add(str(path))
    root = path.parent
    while (root / "__init__.py").exists() and root != root.parent:
        root = root.parent
    _search_in(str(root))
    if root != path.parent:
        return importlib.import_module(".".join(path.relative_to(root).with_suffix("").parts))
    # The file's own name could be that of a module which is loaded already.
    name = f"{path.stem.replace('.', '_')}_{zlib.crc32(bytes(path)):08x}"
    if reads.has_changed(str(path)):
        _unload_users_code()
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        if spec is None or spec.loader is None:
            raise Failure("error", f"not a Python file: {path}")
        reads.add_private_module(name, str(path))
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def import_source(source: str, folder: str) -> ModuleType:
    """The module for a file, whose siblings it can import, or for a name, which is sought in `folder` first."""
    reads.watch()
    if source.endswith(".py") or os.sep in source:
        return _import_file(Path(os.path.abspath(os.path.join(folder, source))))
    if not source.startswith("kassay."):
        _imported.add(source)
        _search_in(folder)
        reads.list_whole_package(source.partition(".")[0])
    return importlib.import_module(source)


def _unload_users_code() -> None:
    """All of it, since any module may hold on to something from the one that changed."""
    modules = reads.user_modules()
    for file in modules.values():
        if not file.endswith(".py") and reads.has_changed(file):
            raise StaleExtension(f"{file} changed after this worker had loaded it; run again")
    reads.forget(reads.files())
    _unload(modules)


def unload_if_changed() -> None:
    """A worker outlives many sweeps, and the user edits files between them."""
    changed = [file for file in reads.files() if reads.has_changed(file)]
    # Any other file that is gone was most likely some tool's temporary one.
    if any(os.path.exists(file) or file.endswith(".py") for file in changed):
        _unload_users_code()
    elif changed:
        reads.forget(changed)


def imported_anything() -> bool:
    return bool(_imported)


def files_read() -> set[str]:
    return reads.files() | {file for file in _imported if os.path.isabs(file)}


def note_settings(kernel: Kernel) -> None:
    global _settings
    _settings = repr((kernel.entry, kernel.call, kernel.keywords, kernel.options))


def variant_identity() -> str:
    """All that the current variant's Python can have taken a value from, but for its args and the environment."""
    return _settings + reads.fingerprint(files_read())


def forget_files_read() -> None:
    _imported.clear()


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
