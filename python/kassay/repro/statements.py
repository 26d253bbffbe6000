"""A module as its top-level statements, each with its own text and comments."""

import ast
import re
import symtable
import tokenize
from dataclasses import dataclass
from pathlib import Path

_ENCODING_COMMENT = re.compile(r"\s*#.*?coding[:=]")


@dataclass(frozen=True)
class Import:
    """One name that an import statement binds."""

    module: str  # with its leading dots
    member: str  # empty for `import module`; may be `*`
    name: str  # what it is called here, with its dots for `import a.b`

    @property
    def variable(self) -> str:
        return self.name.partition(".")[0]


@dataclass(eq=False)
class Statement:
    nodes: list[ast.stmt]  # several only where semicolons join them
    lines: list[str]  # with the comments above it
    first_line: int  # the number of lines[0] in its file
    blank_lines_before: int

    @property
    def text(self) -> str:
        return "".join(line + "\n" for line in self.lines)

    @property
    def code(self) -> str:
        return "\n".join(ast.unparse(node) for node in self.nodes)

    @property
    def is_import(self) -> bool:
        return all(isinstance(node, ast.Import | ast.ImportFrom) for node in self.nodes)

    @property
    def is_block(self) -> bool:
        return hasattr(self.nodes[0], "body")

    def walk(self) -> list[ast.AST]:
        return [inner for node in self.nodes for inner in ast.walk(node)]

    def imports(self) -> list[Import]:
        """At any depth."""
        found = []
        for node in self.walk():
            if isinstance(node, ast.Import):
                found += [Import(alias.name, "", alias.asname or alias.name) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                module = "." * node.level + (node.module or "")
                found += [Import(module, alias.name, alias.asname or alias.name) for alias in node.names]
        return found

    def defined_names(self) -> set[str]:
        """Empty unless it is a def, a class or an assignment to plain names."""
        match self.nodes:
            case [ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name)]:
                return {name}
            case [ast.AnnAssign(target=ast.Name(id=name))]:
                return {name}
            case [ast.Assign(targets=targets)]:
                parts = [part for target in targets for part in ast.walk(target)]
                if not any(isinstance(part, ast.Attribute | ast.Subscript) for part in parts):
                    return {part.id for part in parts if isinstance(part, ast.Name)}
        return set()

    def global_names(self) -> set[str]:
        """The module's names that it reads or sets."""
        names = set()
        scopes = [symtable.symtable(self.code, "statement", "exec")]
        for scope in scopes:
            scopes += scope.get_children()
            # Outside a function, even a name that is set may be read from the module first.
            is_function = isinstance(scope, symtable.Function)
            names |= {symbol.get_name() for symbol in scope.get_symbols() if not is_function or symbol.is_global()}
        return names

    def changes_import_path(self) -> bool:
        return isinstance(self.nodes[-1], ast.Expr) and ast.unparse(self.nodes[-1]).startswith("sys.path.")

    def is_left_out(self) -> bool:
        """The module's docstring, its own main program, and its search for modules that now come along."""
        match self.nodes:
            case [ast.Expr(value=ast.Constant()) | ast.If(test=ast.Compare(left=ast.Name(id="__name__")))]:
                return True
            case [_]:
                return self.changes_import_path()
        return False


def read_statements(file: Path) -> list[Statement]:
    with tokenize.open(file) as stream:
        source = stream.read()
    lines = source.split("\n")
    for index, line in enumerate(lines[:2]):
        if _ENCODING_COMMENT.match(line):
            lines[index] = ""  # A repro is written as UTF-8.

    statements: list[Statement] = []
    end = 0
    for node in ast.parse(source, file).body:
        if node.lineno <= end:
            statements[-1].nodes.append(node)
        else:
            start = next(index for index in range(end, node.lineno) if lines[index].strip())
            statements.append(Statement([node], [], start + 1, start - end))
        end = node.end_lineno or node.lineno
        # An indented comment after a block's last line is still the block's.
        while end < len(lines) and re.match(r"\s+#", lines[end]):
            end += 1
        statements[-1].lines = lines[statements[-1].first_line - 1 : end]
    return statements
