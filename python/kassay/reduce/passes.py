"""Each pass only proposes edits. One may be wrong, or overlap another: the search finds out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .outline import Function, Outline, Span, Statement, joined, with_comma

_LONGEST_LINE = 120
_BARRIER = re.compile(rb"[\w.:]*(sync|barrier)\w*\(")
_WORD = re.compile(rb"[\w.]+")


@dataclass(frozen=True)
class Edit:
    patches: dict[Span, bytes]
    dropped_arg: str = ""


@dataclass(frozen=True)
class Kernel:
    source: Outline
    entry: str
    args: list[str]  # the suite's, in the order in which they are passed
    launches: bool


Edits = Iterator[Edit]


def patched(text: bytes, patches: dict[Span, bytes], within: Span) -> bytes:
    parts, at = [], within.start
    for span in sorted(filter(within.holds, patches)):
        parts += [text[at : span.start], patches[span]]
        at = span.end
    return b"".join([*parts, text[at : within.end]])


def _line_start(source: Outline, span: Span) -> int:
    return source.text.rfind(b"\n", 0, span.start) + 1


def _indentation(source: Outline, span: Span) -> bytes:
    """With the newline before it."""
    before = source.text[_line_start(source, span) : span.start]
    return b"\n" + before[: len(before) - len(before.lstrip())]


def _as_operand(text: bytes) -> bytes:
    return text if _WORD.fullmatch(text) else b"(" + text + b")"


def _removals(kernel: Kernel, chosen: list[Statement]) -> Edits:
    """Outer ones first, and uses before their definitions."""
    for statement in sorted(chosen, key=lambda each: (each.depth, -each.span.start)):
        # Without its barriers a kernel races, and a control may pass by luck.
        if not (kernel.launches and _BARRIER.match(kernel.source[statement.span])):
            yield Edit({statement.span: kernel.source.nothing})


def unused(kernel: Kernel) -> Edits:
    """Definitions that the entry does not reach."""
    reached = ["", kernel.entry]
    for name in reached:
        reached += kernel.source.needs[name].difference(reached)
    statements = kernel.source.statements
    return _removals(kernel, [each for each in statements if each.defines and set(each.defines).isdisjoint(reached)])


def imports(kernel: Kernel) -> Edits:
    return _removals(kernel, [each for each in kernel.source.statements if each.is_import])


def entry_statements(kernel: Kernel) -> Edits:
    """They go first, since each may take whole functions with it."""
    bodies = {span for each in kernel.source.functions if each.name == kernel.entry for span in each.body}
    return _removals(kernel, [each for each in kernel.source.statements if each.span in bodies])


def statements(kernel: Kernel) -> Edits:
    return _removals(kernel, kernel.source.statements)


def optional_parts(kernel: Kernel) -> Edits:
    """Comments, imported names, and a call's last arguments."""
    return (Edit({span: b""}) for span in kernel.source.optional)


def blocks(kernel: Kernel) -> Edits:
    """A loop, branch or namespace becomes its body."""
    source = kernel.source
    for statement in source.statements:
        for body in statement.bodies:
            text = source[body].replace(_indentation(source, body), _indentation(source, statement.span))
            yield Edit({statement.span: text})


def other_libraries(kernel: Kernel) -> Edits:
    """`helpers.max_or_nan(x)` becomes `tl.max(x)`. A report should need one project, and each import slows a test."""
    source = kernel.source
    modules = [name for each in source.statements if each.is_import for name in each.defines]
    main = max(modules, key=lambda name: len(source.uses.get(name, [])), default="")
    for call in source.calls:
        module, _, function = call.name.rpartition(".")
        if module != main and module in modules:
            for name in dict.fromkeys([function.partition("_")[0], function]):
                yield Edit({Span(call.span.start, call.span.start + len(call.name)): f"{main}.{name}".encode()})


def _values(source: Outline) -> list[tuple[Span, list[Span]]]:
    """The expressions that are not whole statements."""
    starts = {each.span.start: each.span.end for each in source.statements}
    return [(span, inner) for span, inner in source.expressions if starts.get(span.start, 0) - span.end not in (0, 1)]


def operands(kernel: Kernel) -> Edits:
    for span, inner in _values(kernel.source):
        for operand in inner:
            text = kernel.source[operand]
            # Python's parentheses are tidied away; C++'s are an expression of their own.
            yield Edit({span: _as_operand(text) if kernel.source.nothing else text})


def _uses_in(source: Outline, name: str, span: Span) -> list[Span]:
    return [use for use in source.uses.get(name, []) if span.holds(use)]


def literals(kernel: Kernel) -> Edits:
    """In place of an expression, or of every use of a parameter."""
    source = kernel.source
    places = [_uses_in(source, name, each.span) for each in source.functions for name, _ in each.parameters]
    places += [[span] for span, _ in _values(source)]
    return (Edit(dict.fromkeys(spans, number)) for spans in places for number in (b"0", b"1"))


def parameters(kernel: Kernel) -> Edits:
    """One that is not used goes, with its argument in each call and in the suite."""
    source = kernel.source
    for function in source.functions:
        names = [name for name, _ in function.parameters]
        for i, name in enumerate(names):
            if _uses_in(source, name, function.span):
                continue
            lists = [[span for _, span in function.parameters]]
            lists += [call.arguments for call in source.calls if call.name == function.name]
            patches = {with_comma(items, i): b"" for items in lists if i < len(items)}
            # An entry may also be a factory, round the function that has the args.
            if len(lists) == 1 and set(kernel.args) <= set(names):
                yield Edit(patches, name if name in kernel.args else "")
            else:
                yield Edit(patches, kernel.args[i] if function.name == kernel.entry and i < len(kernel.args) else "")


def variables(kernel: Kernel) -> Edits:
    """One that is set once, and is a mere name or number or is used once, gives way to its value."""
    source = kernel.source
    lengthened: set[int] = set()
    for statement in source.statements:
        if statement.value is None or len(statement.defines) != 1 or source.bound.count(statement.defines[0]) != 1:
            continue
        value, uses = source[statement.value], source.uses.get(statement.defines[0], [])
        if not _WORD.fullmatch(value):
            if len(uses) != 1 or (line := _line_start(source, uses[0])) in lengthened:
                continue
            if source.text.index(b"\n", line) - line + len(value) > _LONGEST_LINE:
                continue
            lengthened.add(line)
        yield Edit({statement.span: source.nothing, **dict.fromkeys(uses, _as_operand(value))})


def _inlined(source: Outline, function: Function) -> Edits:
    calls = [call for call in source.calls if call.name == function.name]
    if len(calls) != 1 or function.span.holds(calls[0].span):
        return
    call = calls[0]
    given = zip(function.parameters, call.arguments, strict=False)
    patches = {
        use: _as_operand(source[value]) for (name, _), value in given for use in _uses_in(source, name, function.span)
    }
    caller = [each.span for each in source.statements if each.span.holds(call.span)][-1]
    parts = []
    if function.body:
        body = patched(source.text, patches, joined(function.body))
        parts.append(body.replace(_indentation(source, function.body[0]), _indentation(source, caller)))
    if function.result:
        result = _as_operand(patched(source.text, patches, function.result))
        parts.append(patched(source.text, {call.span: result}, caller))
    definition = next(each.span for each in source.statements if each.defines == [function.name])
    yield Edit({caller: _indentation(source, caller).join(parts), definition: source.nothing})


def helpers(kernel: Kernel) -> Edits:
    """A function that is called once is written out there."""
    defined = [each.defines for each in kernel.source.statements]
    for function in kernel.source.functions:
        if [function.name] in defined:
            yield from _inlined(kernel.source, function)
