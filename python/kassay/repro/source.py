"""The user's code, as much of it as a program needs."""

import ast
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from .modules import LocalModules, normalised, package_root
from .pasting import Paster


@dataclass(frozen=True)
class KernelSource:
    text: str  # defines or imports the names that were asked for
    definitions: list[ast.AST] = field(default_factory=list)  # every node of their code, even if `text` imports it
    beside: dict[str, str] = field(default_factory=dict)  # modules that `text` imports, by file name
    installed_package: str = ""  # that `text` imports them from; then their code is unknown

    def mentions(self, name: str) -> bool:
        """Whether the code has this variable, attribute or keyword."""
        return any(getattr(node, part, None) == name for node in self.definitions for part in ("id", "attr", "arg"))

    def function(self, name: str) -> ast.FunctionDef | None:
        """The outermost one of this name."""
        functions = [node for node in self.definitions if isinstance(node, ast.FunctionDef) and node.name == name]
        return min(functions, key=lambda function: (function.col_offset, -function.lineno), default=None)


def kernel_source(
    source: str, names: Collection[str], folders: list[Path], installed: Collection[str], copied: bool
) -> KernelSource:
    """`source` is a file, or a module that is sought in `folders`. What `names` need of it and of the user's other
    modules is pasted together. If `copied` is set, or pasting could change the meaning, the modules are kept whole."""

    def import_from(module: str) -> str:
        return f"from {module} import {', '.join(sorted(names))}\n"

    file = normalised(Path(source)) if source.endswith(".py") else LocalModules(folders, installed).find(source)
    if file is None:
        return KernelSource(import_from(source), installed_package=source.partition(".")[0])

    modules = LocalModules([package_root(file), *folders], installed)
    paster = Paster(modules)
    for name in sorted(names):
        paster.need(file, name)
    pasted = paster.text(file)
    reached = paster.kept if pasted is not None else paster.kept.union(modules.statements_of(file))
    definitions = [node for statement in reached for node in statement.walk()]
    if pasted is not None and not copied:
        return KernelSource(pasted, definitions)

    copies: dict[str, str] = {}
    modules.copy(file, copies)
    relative = modules.relative_name(file)
    if len(relative.parts) == 1:
        return KernelSource(copies.pop(str(relative)), definitions, copies)
    module = relative.parent if relative.name == "__init__.py" else relative.with_suffix("")
    return KernelSource(import_from(".".join(module.parts)), definitions, copies)
