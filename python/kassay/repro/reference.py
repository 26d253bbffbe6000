"""Translates a suite's reference expressions into torch, in float64 or int64 on the CPU."""

import ast
from typing import NamedTuple

from kassay_adapter.dtypes import FLOATS
from kassay_adapter.request import Json, spelled

from .launch import LaunchRequest
from .spelling import expression, literal


class Untranslatable(Exception):
    """The reference uses what torch has no counterpart for."""


# By name and number of operands. These stand as a, b, c and d, or in capitals where a number must become a tensor.
_FORMS = {
    ("add", 2): "a + b",
    ("subtract", 2): "a - b",
    ("multiply", 2): "a * b",
    ("divide", 2): "a / b",
    ("floor_divide", 2): "a // b",
    ("remainder", 2): "a % b",
    ("mod", 2): "a % b",
    ("power", 2): "a ** b",
    ("negative", 1): "-a",
    ("less", 2): "A < b",
    ("less_equal", 2): "A <= b",
    ("greater", 2): "A > b",
    ("greater_equal", 2): "A >= b",
    ("equal", 2): "A == b",
    ("not_equal", 2): "A != b",
    ("bitwise_and", 2): "a & b",
    ("bitwise_or", 2): "a | b",
    ("bitwise_xor", 2): "a ^ b",
    ("left_shift", 2): "a << b",
    ("right_shift", 2): "a >> b",
    ("invert", 1): "~A",
    ("matmul", 2): "a @ b",
    ("transpose", 1): "a.T",
    ("transpose", 2): "a.permute(b)",
    ("reshape", 2): "A.reshape(b)",
    ("trunc_div", 2): "torch.div(A, b, rounding_mode='trunc')",
    ("where", 3): "torch.where(A, b, c)",
    ("maximum", 2): "torch.maximum(A, B)",
    ("minimum", 2): "torch.minimum(A, B)",
    ("clip", 3): "torch.clamp(A, b, c)",
    ("arange", 1): "torch.arange(a)",
    ("arange", 2): "torch.arange(a, b)",
    ("cast", 2): "A.to(b).double()",
    ("rounded", 2): "A",
    ("tril", 1): "a.tril()",
    ("triu", 1): "a.triu()",
    ("einsum", 2): "torch.einsum(a, b)",
    ("einsum", 3): "torch.einsum(a, b, c)",
    ("einsum", 4): "torch.einsum(a, b, c, d)",
}
# Functions that torch has too, with NumPy's keywords under other names.
_SAME_NAME = (
    "abs exp exp2 expm1 log log2 log1p sqrt rsqrt sin cos tanh erf sigmoid relu floor ceil trunc sign square isnan "
    "isinf isfinite logical_and logical_or logical_not sum mean prod any all argmax argmin cumsum cumprod softmax "
    "log_softmax logsumexp stack concatenate"
)
_FUNCTIONS = {name: name for name in _SAME_NAME.split()} | {"max": "amax", "min": "amin"}
_KEYWORDS = {"axis": "dim", "keepdims": "keepdim"}


class _Term(NamedTuple):
    node: ast.expr
    is_tensor: bool = True

    def as_tensor(self) -> ast.expr:
        if self.is_tensor:
            return self.node
        parts = list(ast.walk(self.node))
        has_fraction = any(isinstance(part, ast.Constant) and isinstance(part.value, float) for part in parts)
        if has_fraction or any(isinstance(part, ast.Div | ast.Attribute) for part in parts):
            return _filled("torch.tensor(a, dtype=torch.float64)", [self])
        return _filled("torch.tensor(a)", [self])


class _FormFiller(ast.NodeTransformer):
    def __init__(self, operands: list[_Term]) -> None:
        self._operands = dict(zip("abcd", operands, strict=False))

    def visit_Name(self, node: ast.Name) -> ast.expr:
        operand = self._operands.get(node.id.lower())
        if operand is None:
            return node
        return operand.as_tensor() if node.id.isupper() else operand.node


def _filled(form: str, operands: list[_Term]) -> ast.expr:
    filled: ast.expr = _FormFiller(operands).visit(expression(form))
    return filled


class _Translator:
    """`end` is the position of the entry being translated: a name means the last entry before it."""

    def __init__(self, request: LaunchRequest) -> None:
        self.statements: list[str] = []
        self._request = request
        self._entries = request.variant.reference
        self._done: set[int] = set()

    def entry(self, name: str, end: int) -> str:
        positions = [position for position in range(end) if self._entries[position]["name"] == name]
        if not positions:
            raise Untranslatable(name)
        position = positions[-1]
        if position not in self._done:
            self._done.add(position)
            value = self._translate(self._entries[position]["tree"], position).as_tensor()
            self.statements.append(f"{name}_expected = {ast.unparse(value)}")
        return f"{name}_expected"

    def _translate(self, node: Json, end: int) -> _Term:
        match node["kind"]:
            case "constant":
                return _Term(expression(literal(spelled(node["value"], lambda dtype: dtype))), is_tensor=False)
            case "ellipsis":
                return _Term(ast.Constant(...), is_tensor=False)
            case "name":
                return _Term(expression(self._named(node["text"], end)))
            case "list":
                return _Term(ast.List(self._nodes(node["children"], end), ast.Load()), is_tensor=False)
            case "slice":
                parts = self._nodes(node["children"], end)
                bounds = [None if ast.unparse(part) == "None" else part for part in parts]
                return _Term(ast.Slice(*bounds), is_tensor=False)
            case "call" if node["children"]:
                return self._call(node["text"], node["children"], end)
        raise Untranslatable(node["kind"])

    def _nodes(self, nodes: list[Json], end: int) -> list[ast.expr]:
        return [self._translate(node, end).node for node in nodes]

    def _named(self, name: str, end: int) -> str:
        for arg in self._request.variant.args:
            if arg.name == name and name in self._request.variant.inputs:
                on_cpu = f"{self._request.variable(arg)}.cpu()"
                if arg.dtype == "bool":
                    return on_cpu
                return f"{on_cpu}.double()" if arg.dtype in FLOATS else f"{on_cpu}.long()"
        return self.entry(name, end)

    def _call(self, function: str, children: list[Json], end: int) -> _Term:
        if function == "subscript":
            owner = self._translate(children[0], end).node
            indices = self._nodes(children[1]["children"], end)
            index = indices[0] if len(indices) == 1 else ast.Tuple(indices, ast.Load())
            return _Term(ast.Subscript(owner, index, ast.Load()))
        if form := _FORMS.get((function, len(children))):
            operands = [self._translate(child, end) for child in children]
            is_arithmetic = isinstance(expression(form), ast.BinOp | ast.UnaryOp) and form.islower()
            is_tensor = not is_arithmetic or any(operand.is_tensor for operand in operands)
            return _Term(_filled(form, operands), is_tensor)
        if function in _FUNCTIONS:
            return _Term(self._torch_call(function, children, end))
        raise Untranslatable(function)

    def _torch_call(self, function: str, children: list[Json], end: int) -> ast.Call:
        first = self._translate(children[0], end)
        call = ast.Call(expression(f"torch.{_FUNCTIONS[function]}"), [], [])
        call.args.append(first.node if isinstance(first.node, ast.List) else first.as_tensor())
        for child in children[1:]:
            if child["kind"] == "keyword":
                value = self._translate(child["children"][0], end).node
                call.keywords.append(ast.keyword(_KEYWORDS.get(child["text"], child["text"]), value))
            else:
                call.args.append(self._translate(child, end).node)
        if len(children) == 1 and function.endswith("softmax"):
            call.keywords.append(ast.keyword("dim", expression("-1")))
        return call


def translate_reference(request: LaunchRequest, output: str) -> list[str]:
    """Assignments that end with the output's reference, in `OUTPUT_expected`."""
    translator = _Translator(request)
    translator.entry(output, len(request.variant.reference))
    return translator.statements
