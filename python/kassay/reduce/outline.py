"""What the passes know of a source, whatever its language. Positions count bytes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int

    def holds(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end


@dataclass
class Statement:
    span: Span
    depth: int  # how many others it lies in
    defines: list[str] = field(default_factory=list)  # if that is all it does
    value: Span | None = None  # of a plain variable
    bodies: list[Span] = field(default_factory=list)  # what could stand in its place
    is_import: bool = False


@dataclass
class Function:
    name: str
    span: Span
    parameters: list[tuple[str, Span]]
    body: list[Span]  # without a closing `return`
    result: Span | None  # what that returns


@dataclass
class Call:
    name: str  # as written, such as `tl.load`
    span: Span
    arguments: list[Span]


@dataclass
class Outline:
    text: bytes
    nothing: bytes  # what replaces a statement that is removed
    statements: list[Statement] = field(default_factory=list)  # outer ones first, as are the expressions
    expressions: list[tuple[Span, list[Span]]] = field(default_factory=list)  # each with its operands
    functions: list[Function] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    optional: list[Span] = field(default_factory=list)  # other parts that the syntax can do without
    bound: list[str] = field(default_factory=list)  # once for each place that declares or sets a name
    uses: dict[str, list[Span]] = field(default_factory=lambda: defaultdict(list))
    # The names that each name's definitions use. Under "" are those that other code uses.
    needs: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def __getitem__(self, span: Span) -> bytes:
        return self.text[span.start : span.end]

    def unbound_names(self) -> set[str]:
        return set(self.uses).difference(self.bound)


def with_comma(items: Sequence[Span], index: int) -> Span:
    """What to cut so that a list loses one item."""
    if index + 1 < len(items):
        return Span(items[index].start, items[index + 1].start)
    return Span(items[index - 1].end if index > 0 else items[index].start, items[index].end)


def joined(spans: Sequence[Span]) -> Span:
    return Span(spans[0].start, spans[-1].end)
