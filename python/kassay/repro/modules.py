"""Finds the user's own modules, as opposed to installed ones."""

import ast
import os
from collections.abc import Collection
from pathlib import Path

from .statements import Import, Statement, read_statements


def package_root(file: Path) -> Path:
    """The folder from which Python imports `file`: its own, or the one above the packages that hold it."""
    root = file.parent
    while (root / "__init__.py").exists() and root != root.parent:
        root = root.parent
    return root


def normalised(path: Path) -> Path:
    return Path(os.path.normpath(path))


class LocalModules:
    def __init__(self, folders: list[Path], installed: Collection[str]) -> None:
        """`installed` are never local: a checkout of the compiler may lie in `folders`, and is the reader's choice."""
        self._folders = [normalised(folder) for folder in folders]
        self._installed = installed
        self._statements: dict[Path, list[Statement]] = {}

    def find(self, module: str, importer: Path = Path()) -> Path | None:
        if module.partition(".")[0] in self._installed:
            return None
        name = module.lstrip(".")
        levels_up = len(module) - len(name)
        folders = [normalised(importer.joinpath(*[".."] * levels_up))] if levels_up else self._folders
        relative = name.replace(".", "/")
        for folder in folders:
            for file in (folder / relative / "__init__.py", folder / f"{relative}.py"):
                if file.is_file():
                    return file
        return None

    def bound_by(self, imported: Import, importer: Path) -> Path | None:
        """The file of what an import binds, if that is itself a local module."""
        if not imported.member or imported.module.endswith("."):
            return self.find(imported.module + imported.member, importer)
        return self.find(f"{imported.module}.{imported.member}", importer)

    def source_of(self, imported: Import, importer: Path) -> Path | None:
        """The local module that an import binds, or takes its member from."""
        return self.bound_by(imported, importer) or self.find(imported.module, importer)

    def statements_of(self, file: Path) -> list[Statement]:
        if file not in self._statements:
            self._statements[file] = read_statements(file)
            for statement in filter(Statement.changes_import_path, self._statements[file]):
                self._follow_import_path(file, statement)
        return self._statements[file]

    def _follow_import_path(self, file: Path, statement: Statement) -> None:
        """Guesses the folder from its name, since working it out would mean running the user's code."""
        for node in statement.walk():
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                self._folders += [normalised(file.parent / node.value), normalised(file.parent.parent / node.value)]

    def relative_name(self, file: Path) -> Path:
        folder = next((folder for folder in self._folders if file.is_relative_to(folder)), package_root(file))
        return file.relative_to(folder)

    def copy(self, file: Path, copies: dict[str, str]) -> None:
        """Adds `file`, and the local modules that it imports, to `copies` under their relative names."""
        statements = [statement for statement in self.statements_of(file) if not statement.is_left_out()]
        name = str(self.relative_name(file))
        if name in copies:
            return
        copies[name] = "".join("\n" * each.blank_lines_before + each.text for each in statements).lstrip("\n")
        package = file.parent.parent if file.name == "__init__.py" else file.parent
        needed: list[Path | None] = [package / "__init__.py"]
        for statement in statements:
            for imported in statement.imports():
                needed += [self.find(imported.module, file), self.bound_by(imported, file)]
        for module in needed:
            if module and module.is_file():
                self.copy(module, copies)
