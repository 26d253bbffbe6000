"""Python, through `ast`."""

import ast
import itertools
from typing import Any

from .outline import Call, Function, Outline, Span, Statement, joined, with_comma

_BLOCKS = ("body", "orelse", "finalbody")


def tidy(text: bytes) -> bytes:
    """One statement to a line, with no comments and no needless `pass` or parentheses. Raises SyntaxError."""
    tree = ast.parse(text)
    for node, name in itertools.product(list(ast.walk(tree)), _BLOCKS):
        if isinstance(block := getattr(node, name, None), list):
            kept = [statement for statement in block if not isinstance(statement, ast.Pass)]
            setattr(node, name, kept if kept or name != "body" else [ast.Pass()])
    return ast.unparse(tree).encode() + b"\n"


def _operands(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.Call(func=ast.Attribute(value=owner), args=args):
            return [*args, owner]
        case ast.Call(args=args):
            return args
        case ast.Subscript(value=value):
            return [value]
        case ast.BinOp() | ast.BoolOp() | ast.Compare() | ast.UnaryOp() | ast.IfExp():
            return [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
    return []


def _defined_names(node: ast.stmt) -> list[str]:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.Import(names=names) | ast.ImportFrom(names=names):
            return [(alias.asname or alias.name).partition(".")[0] for alias in names]
        case ast.AugAssign(target=ast.Name(id=name)) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
        case ast.Assign(targets=[ast.Name(id=name)]):
            return [name]
    return []


class _Reader:
    def __init__(self, text: bytes) -> None:
        self.outline = Outline(text, nothing=b"pass")
        self._line_starts = [0, *itertools.accumulate(map(len, text.splitlines(keepends=True)))]
        self._modules: set[str] = set()

    def span(self, node: Any) -> Span:
        start = self._line_starts[node.lineno - 1] + node.col_offset
        if decorators := getattr(node, "decorator_list", None):
            start = self.span(decorators[0]).start - len("@")
        return Span(start, self._line_starts[node.end_lineno - 1] + node.end_col_offset)

    def spans(self, nodes: list[Any]) -> list[Span]:
        return [self.span(node) for node in nodes]

    def read(self, node: ast.AST, owners: list[str], depth: int) -> None:
        """`owners` are the names whose definition the node is in."""
        match node:
            case ast.stmt():
                owners = self._statement(node, depth).defines or owners
                depth += 1
            case ast.Name(id=name, ctx=ast.Load()):
                self.outline.uses[name].append(self.span(node))
            case ast.Name(id=name) | ast.arg(arg=name):
                self.outline.bound.append(name)
            case ast.expr():
                self._expression(node)
        if isinstance(node, ast.Name | ast.Attribute) and not isinstance(node.ctx, ast.Store):
            for owner in owners:
                self.outline.needs[owner].add(node.id if isinstance(node, ast.Name) else node.attr)
        for child in ast.iter_child_nodes(node):
            self.read(child, owners, depth)

    def _statement(self, node: ast.stmt, depth: int) -> Statement:
        statement = Statement(self.span(node), depth, _defined_names(node))
        self.outline.statements.append(statement)
        match node:
            case ast.Import(names=names) | ast.ImportFrom(names=names):
                statement.is_import = True
                self._modules.update(statement.defines)
                self.outline.bound += statement.defines
                self.outline.optional += [with_comma(self.spans(names), i) for i in range(len(names))]
            case ast.FunctionDef():
                self._function(node)
            case ast.ClassDef():
                self.outline.bound.append(node.name)
            # Triton wants a global constant wrapped, and takes the bare number in its place.
            case ast.Assign(value=ast.Call(func=ast.Attribute(attr="constexpr"), args=[value])):
                statement.value = self.span(value)
            case ast.Assign(value=value):
                statement.value = self.span(value)
            case _:
                blocks = (getattr(node, name, None) for name in _BLOCKS)
                statement.bodies = [joined(self.spans(block)) for block in blocks if block]
        return statement

    def _function(self, node: ast.FunctionDef) -> None:
        body, result = self.spans(node.body), None
        if isinstance(last := node.body[-1], ast.Return) and last.value:
            body, result = body[:-1], self.span(last.value)
        defaults = [None] * (len(node.args.args) - len(node.args.defaults)) + node.args.defaults
        parameters = [
            (arg.arg, joined(self.spans([arg, default or arg])))
            for arg, default in zip(node.args.args, defaults, strict=False)
        ]
        self.outline.bound.append(node.name)
        self.outline.functions.append(Function(node.name, self.span(node), parameters, body, result))

    def _expression(self, node: ast.expr) -> None:
        operands = [each for each in _operands(node) if getattr(each, "id", None) not in self._modules]
        if operands or isinstance(node, ast.Call):
            self.outline.expressions.append((self.span(node), self.spans(operands)))
        if isinstance(node, ast.Call):
            # `kernel[grid](...)` calls `kernel`.
            callee = node.func.value if isinstance(node.func, ast.Subscript) else node.func
            self.outline.calls.append(Call(ast.unparse(callee), self.span(node), self.spans(node.args)))
            items = sorted(self.spans([*node.args, *node.keywords]))
            self.outline.optional += [with_comma(items, i) for i in range(max(len(node.args) - 1, 1), len(items))]


def read(text: bytes) -> Outline:
    reader = _Reader(text)
    reader.read(ast.parse(text), [""], 0)
    return reader.outline
