"""Joins the statements that some names reach, across the user's modules, into one text."""

import ast
from dataclasses import replace
from pathlib import Path

from .modules import LocalModules
from .statements import Import, Statement


class Paster:
    def __init__(self, modules: LocalModules) -> None:
        self.kept: set[Statement] = set()
        self._keeps_meaning = True  # False once one namespace cannot stand for the modules' own.
        self._modules = modules
        self._needed: set[tuple[Path, str]] = set()
        self._origins: dict[str, object] = {}

    def need(self, file: Path, name: str) -> None:
        if (file, name) in self._needed:
            return
        self._needed.add((file, name))
        for statement in self._modules.statements_of(file):
            defined = statement.defined_names()
            if statement.is_import:
                self._need_import(file, statement, name)
            elif name in defined:
                self._claim(name, file)
                self._keep(file, statement)
            elif not defined and not statement.is_left_out():
                self._keep(file, statement)

    def text(self, file: Path) -> str | None:
        """None if pasting could change what the code means."""
        statements = self._in_order(file, set(), set()) if self._keeps_meaning else []
        statements.sort(key=lambda statement: not statement.code.startswith("from __future__"))
        text = ""
        previous = None
        for statement in statements:
            if previous:
                text += "\n" * _blank_lines_between(previous, statement)
            text += statement.text
            previous = statement
        return text if self._keeps_meaning else None

    def _claim(self, name: str, origin: object) -> None:
        if self._origins.setdefault(name, origin) != origin:
            self._keeps_meaning = False

    def _need_import(self, file: Path, statement: Statement, name: str) -> None:
        for imported in statement.imports():
            if imported.module == "__future__":
                self.kept.add(statement)
            if imported.variable != name and imported.member != "*":
                continue
            self.kept.add(statement)
            if self._modules.bound_by(imported, file):
                self._keeps_meaning &= "." not in imported.name
            elif module := self._modules.find(imported.module, file):
                self._need_member(module, imported, name)
            elif imported.member != "*":
                self._claim(name, _full_name(imported))

    def _need_member(self, module: Path, imported: Import, name: str) -> None:
        if imported.member in ("*", name):
            self.need(module, name)
        else:
            self._claim(name, (module, imported.member))
            self.need(module, imported.member)

    def _keep(self, file: Path, statement: Statement) -> None:
        if statement in self.kept:
            return
        self.kept.add(statement)
        if any(self._modules.source_of(imported, file) for imported in statement.imports()):
            self._keeps_meaning = False
        for name in sorted(statement.global_names()):
            self.need(file, name)
        modules = self._modules_named_in(file, statement)
        members = _members_used(statement, modules)
        for owner, member in members:
            self.need(modules[owner.id], member.attr)
        # `sizes.WIDTH` becomes `WIDTH`, which fails if `sizes` is also used whole, or the statement sets either name.
        owners = [owner for owner, _ in members]
        used_whole = [node for node in statement.walk() if isinstance(node, ast.Name) and node not in owners]
        names = {*modules, *(member.attr for _, member in members)}
        if any(node.id in modules for node in used_whole) or names & _names_set_in(statement):
            self._keeps_meaning = False
        if any(member.end_lineno != member.lineno for _, member in members):
            self._keeps_meaning = False

    def _modules_named_in(self, file: Path, statement: Statement) -> dict[str, Path]:
        used = statement.global_names()
        modules = {}
        for other in self._modules.statements_of(file):
            for imported in other.imports():
                if imported.name in used and (module := self._modules.bound_by(imported, file)):
                    modules[imported.name] = module
        return modules

    def _in_order(self, file: Path, files_done: set[Path], imports_done: set[str]) -> list[Statement]:
        """What is kept of `file`, with each local import replaced by what is kept of its module."""
        if file in files_done:
            return []
        files_done.add(file)
        ordered = []
        for statement in self._modules.statements_of(file):
            if statement not in self.kept:
                continue
            if not statement.is_import:
                ordered.append(_without_module_names(statement, self._modules_named_in(file, statement)))
            elif any(self._modules.source_of(imported, file) for imported in statement.imports()):
                for imported in statement.imports():
                    ordered += self._in_place_of(imported, file, files_done, imports_done)
            elif statement.code not in imports_done:
                imports_done.add(statement.code)
                ordered.append(statement)
        return ordered

    def _in_place_of(
        self, imported: Import, file: Path, files_done: set[Path], imports_done: set[str]
    ) -> list[Statement]:
        module = self._modules.source_of(imported, file)
        if module is None:
            self._keeps_meaning = False
            return []
        ordered = self._in_order(module, files_done, imports_done)
        is_renamed_member = imported.name != imported.member and not self._modules.bound_by(imported, file)
        if is_renamed_member and (file, imported.name) in self._needed:
            line = f"{imported.name} = {imported.member}"
            ordered.append(Statement(ast.parse(line).body, [line], first_line=1, blank_lines_before=0))
        return ordered


def _full_name(imported: Import) -> str:
    """Of what an import binds: `import a.b as c` and `from a import b as c` both bind a.b, and `import a.b` binds a."""
    if imported.member:
        return f"{imported.module}.{imported.member}"
    return imported.variable if imported.name == imported.module else imported.module


def _names_set_in(statement: Statement) -> set[str]:
    names = set()
    for node in statement.walk():
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name) | ast.FunctionDef(name=name):
                names.add(name)
            case ast.Attribute(attr=name, ctx=ast.Store()):
                names.add(name)
    return names


def _members_used(statement: Statement, modules: dict[str, Path]) -> list[tuple[ast.Name, ast.Attribute]]:
    return [
        (node.value, node)
        for node in statement.walk()
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in modules
    ]


def _without_module_names(statement: Statement, modules: dict[str, Path]) -> Statement:
    """Edits the text where the syntax tree points, so that comments and layout stay."""
    lines = [line.encode() for line in statement.lines]  # Columns count bytes.
    members = [member for _, member in _members_used(statement, modules)]
    for member in sorted(members, key=lambda member: member.col_offset, reverse=True):
        row = member.lineno - statement.first_line
        lines[row] = lines[row][: member.col_offset] + member.attr.encode() + lines[row][member.end_col_offset :]
    return replace(statement, lines=[line.decode() for line in lines])


def _blank_lines_between(previous: Statement, statement: Statement) -> int:
    were_neighbours = previous.first_line + len(previous.lines) + statement.blank_lines_before == statement.first_line
    if were_neighbours:
        return statement.blank_lines_before
    if previous.is_block or statement.is_block:
        return 2
    return min(statement.blank_lines_before, 1)
