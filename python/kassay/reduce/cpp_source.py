"""C, C++ and CUDA, through tree-sitter. What it cannot parse is left as it is."""

from typing import Any

import tree_sitter
import tree_sitter_cuda

from .outline import Call, Function, Outline, Span, Statement, joined

_PARSER = tree_sitter.Parser(tree_sitter.Language(tree_sitter_cuda.language()))
_BLOCKS = {"translation_unit", "compound_statement", "declaration_list", "field_declaration_list"}
_PREPROCESSOR_BLOCKS = {"preproc_if", "preproc_ifdef", "preproc_elif", "preproc_else"}
_NAMES = {"identifier", "type_identifier", "field_identifier"}
_NAMED_DEFINITIONS = {"struct_specifier", "class_specifier", "alias_declaration", "preproc_def", "preproc_function_def"}
_OPERATIONS = {"binary_expression", "unary_expression", "conditional_expression", "parenthesized_expression"}


def tidy(text: bytes) -> bytes:
    return b"".join(line.rstrip() + b"\n" for line in text.splitlines() if line.strip())


def _span(node: Any) -> Span:
    # A directive's node takes in its newline.
    return Span(node.start_byte, node.start_byte + len(node.text.rstrip()))


def _parts(node: Any) -> list[Any]:
    return [child for child in node.named_children if child.type != "comment"]


def _statements_in(node: Any) -> list[Any]:
    if node.type not in _BLOCKS | _PREPROCESSOR_BLOCKS:
        return []
    return [child for i, child in enumerate(node.children) if child.is_named and not node.field_name_for_child(i)]


def _declared(node: Any) -> list[Any]:
    """The identifiers that a declaration introduces."""
    if node.type in _NAMED_DEFINITIONS and (node.child_by_field_name("body") or "specifier" not in node.type):
        return list(node.children_by_field_name("name"))
    if node.type in ("template_declaration", "reference_declarator"):
        inner = _parts(node)[-1:]
    else:
        inner = node.children_by_field_name("declarator")
    return [name for each in inner for name in ([each] if each.type in _NAMES else _declared(each))]


def _bodies(node: Any) -> list[Span]:
    if node.type in _BLOCKS | _PREPROCESSOR_BLOCKS:
        own = [_span(child) for child in _statements_in(node)]
        others = [body for other in node.children_by_field_name("alternative") for body in _bodies(other)]
        return [joined(own), *others] if own else others
    if node.type == "else_clause":
        inner = _parts(node)
    elif node.type.endswith("_statement") or node.type in ("namespace_definition", "for_range_loop"):
        inner = [each for name in ("body", "consequence", "alternative") for each in node.children_by_field_name(name)]
    else:
        return []
    unwrapped = _BLOCKS | {"else_clause"}
    return [body for each in inner for body in (_bodies(each) if each.type in unwrapped else [_span(each)])]


def _operands(node: Any) -> list[Any]:
    if node.type in _OPERATIONS:
        return _parts(node)
    if node.type == "call_expression":
        return _parts(node.child_by_field_name("arguments"))
    return list(node.children_by_field_name("value")) if node.type == "cast_expression" else []


def _statement(node: Any, depth: int) -> Statement:
    statement = Statement(_span(node), depth, [name.text.decode() for name in _declared(node)], bodies=_bodies(node))
    statement.is_import = node.type == "preproc_include"
    if node.type in _NAMED_DEFINITIONS and node.next_sibling and node.next_sibling.type == ";":
        statement.span = Span(node.start_byte, node.next_sibling.end_byte)
    for declarator in node.children_by_field_name("declarator"):
        if value := declarator.child_by_field_name("value"):
            statement.value = _span(value)
    return statement


def _function(node: Any, name: str) -> Function:
    declarator = node
    while declarator and declarator.type != "function_declarator":
        declarator = declarator.child_by_field_name("declarator")
    listed = _parts(declarator.child_by_field_name("parameters")) if declarator else []
    parameters = [("".join(name.text.decode() for name in _declared(each)), _span(each)) for each in listed]
    body, result = _parts(node.child_by_field_name("body")), None
    if body and body[-1].type == "return_statement" and _parts(body[-1]):
        result = _span(_parts(body.pop())[0])
    return Function(name, _span(node), parameters, [_span(each) for each in body], result)


def read(text: bytes) -> Outline:
    outline = Outline(text, nothing=b"")
    declarations: set[Span] = set()

    def visit(node: Any, owners: list[str], depth: int) -> None:
        declared = _declared(node)
        declarations.update(map(_span, declared))
        if node.type in _NAMES and _span(node) in declarations:
            outline.bound.append(node.text.decode())
        elif node.type in _NAMES:
            outline.uses[node.text.decode()].append(_span(node))
            for owner in owners:
                outline.needs[owner].add(node.text.decode())
        elif node.type == "comment":
            outline.optional.append(_span(node))
        elif node.type == "function_definition" and declared and node.child_by_field_name("body"):
            outline.functions.append(_function(node, declared[0].text.decode()))
        elif operands := [_span(each) for each in _operands(node)]:
            outline.expressions.append((_span(node), operands))
        if node.type == "call_expression":
            name = node.child_by_field_name("function").text.decode(errors="replace")
            outline.calls.append(Call(name, _span(node), [_span(each) for each in _operands(node)]))

        statements = {child.id for child in _statements_in(node) if child.type != "comment"}
        for child in node.named_children:
            if child.id in statements:
                outline.statements.append(statement := _statement(child, depth))
                visit(child, statement.defines or owners, depth + 1)
            else:
                visit(child, owners, depth)

    visit(_PARSER.parse(text).root_node, [""], 0)
    return outline
