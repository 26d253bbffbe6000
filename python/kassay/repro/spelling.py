"""Values and names as Python source."""

import ast
import json
import keyword
import math
from collections.abc import Callable, Collection
from typing import Any

from kassay_adapter.dtypes import DTYPES_BY_NAME, Dtype

DtypeSpelling = Callable[[Dtype], str]

_ENTRY_CONSTANTS = {"true": "True", "false": "False", "null": "None", "inf": "math.inf", "nan": "math.nan"}


def torch_dtype(dtype: Dtype) -> str:
    return f"torch.{dtype.name}"


def expression(code: str) -> ast.expr:
    return ast.parse(code.strip(), "entry", mode="eval").body


def number(decimal: str) -> str:
    return decimal.replace("inf", "math.inf").replace("nan", "math.nan")


def literal(value: Any, spell: DtypeSpelling = torch_dtype) -> str:
    match value:
        case Dtype():
            return spell(value)
        case dict():
            items = [f"{literal(key)}: {literal(item, spell)}" for key, item in value.items()]
            return "{" + ", ".join(items) + "}"
        case list():
            return "[" + ", ".join(literal(item, spell) for item in value) + "]"
        case str():
            return json.dumps(value, ensure_ascii=False)
        case float() if not math.isfinite(value):
            return number(repr(value))
    return repr(value)


def unused_name(name: str, taken: Collection[str]) -> str:
    while name in taken or keyword.iskeyword(name):
        name += "_"
    return name


def first_name(entry: str) -> str:
    """What an entry such as `ops.make(64)` takes from its module."""
    node = expression(entry)
    while isinstance(node, ast.Call | ast.Attribute):
        node = node.func if isinstance(node, ast.Call) else node.value
    return ast.unparse(node)


class _ArgumentSpeller(ast.NodeTransformer):
    def __init__(self, spell: DtypeSpelling) -> None:
        self._spell = spell

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in DTYPES_BY_NAME:
            return expression(self._spell(DTYPES_BY_NAME[node.id]))
        return expression(_ENTRY_CONSTANTS.get(node.id, node.id))

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        if node.attr in DTYPES_BY_NAME:
            return expression(self._spell(DTYPES_BY_NAME[node.attr]))
        return node


def entry_code(entry: str, spell: DtypeSpelling) -> str:
    """A suite's `entry`, whose arguments may be bare dtypes and YAML's constants, as Python."""
    tree = expression(entry)
    speller = _ArgumentSpeller(spell)
    for call in [node for node in ast.walk(tree) if isinstance(node, ast.Call)]:
        call.args = [speller.visit(argument) for argument in call.args]
        call.keywords = [speller.visit(argument) for argument in call.keywords]
    return ast.unparse(tree)
