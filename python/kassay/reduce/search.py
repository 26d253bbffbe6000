"""The one search that all passes share."""

import hashlib
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType

from . import passes
from .outline import Span
from .passes import Edit, Kernel


@dataclass(frozen=True)
class Candidate:
    text: bytes
    args: list[str]

    @property
    def size(self) -> tuple[int, int, int]:
        """Lines, then bytes. Then a digit is less than a letter."""
        lines = sum(1 for line in self.text.splitlines() if line)
        return lines, len(self.text), len(self.text.translate(None, b"0123456789"))


@dataclass(frozen=True)
class Step:
    propose: Callable[[Kernel], passes.Edits]
    together: bool = True  # Its edits mostly hold, so they are tried all at once before they are tried in parts.


# These cost few tests, and make all others cheaper. They are repeated after each step of ORDER that gained anything.
CLEANING = [Step(passes.unused), Step(passes.parameters)]
ORDER = [
    Step(passes.other_libraries),
    Step(passes.entry_statements),
    Step(passes.imports),
    Step(passes.statements),
    Step(passes.optional_parts),
    Step(passes.blocks, together=False),
    Step(passes.operands, together=False),
    Step(passes.helpers),
    Step(passes.variables),
    Step(passes.literals, together=False),
]


def _without_overlaps(edits: list[Edit], length: int) -> list[Edit]:
    """Where two touch the same bytes, the earlier stays."""
    touched = bytearray(length)
    chosen = []
    for edit in edits:
        if all(touched.find(1, *span) < 0 for span in edit.patches):
            chosen.append(edit)
            for start, end in edit.patches:
                touched[start:end] = b"\1" * (end - start)
    return chosen


def _split(edits: list[Edit], ways: int) -> list[list[Edit]]:
    if len(edits) == 1:
        return []
    width = -(-len(edits) // max(ways, 2))
    return [edits[start : start + width] for start in range(0, len(edits), width)]


@dataclass
class Search:
    language: ModuleType  # with `read` and `tidy`
    entry: str
    launches: bool
    best: Candidate
    test: Callable[[list[Candidate]], list[bool]]
    batch: int

    def __post_init__(self) -> None:
        self._refused: set[bytes] = set()
        self._unbound = self.language.read(self.best.text).unbound_names()

    def run(self) -> None:
        """Until no edit of any pass holds."""
        self._clean()
        while any([self._step_and_clean(step) for step in ORDER]):
            pass

    def _clean(self) -> None:
        while any([self._step(step) for step in CLEANING]):
            pass

    def _step_and_clean(self, step: Step) -> bool:
        if gained := self._step(step):
            self._clean()
        return gained

    def _candidate(self, start: Candidate, edits: list[Edit]) -> Candidate | None:
        """None unless it is worth a compile."""
        patches = {span: text for edit in edits for span, text in edit.patches.items()}
        try:
            text = self.language.tidy(passes.patched(start.text, patches, Span(0, len(start.text))))
        except SyntaxError:
            return None
        dropped = {edit.dropped_arg for edit in edits}
        candidate = Candidate(text, [name for name in start.args if name not in dropped])
        if candidate.size >= self.best.size or hashlib.sha256(text).digest() in self._refused:
            return None
        source = self.language.read(text)
        return candidate if source.unbound_names() <= self._unbound else None

    def _step(self, step: Step) -> bool:
        """Tries groups of edits on top of those that held, and splits each group that fails."""
        start = self.best
        edits = list(step.propose(Kernel(self.language.read(start.text), self.entry, start.args, self.launches)))
        groups = deque([edits] if step.together and edits else [[edit] for edit in edits])
        kept: list[Edit] = []
        while groups:
            tried: list[tuple[list[Edit], list[Edit], Candidate]] = []
            while groups and len(tried) < self.batch:
                group = groups.popleft()
                applied = _without_overlaps(kept + group, len(start.text))
                if len(applied) == len(kept):
                    continue
                if candidate := self._candidate(start, applied):
                    tried.append((group, applied, candidate))
                else:
                    groups.extendleft(reversed(_split(group, 2)))
            answers = self.test([candidate for _, _, candidate in tried]) if tried else []
            # Each held alone. The first is taken, and the others are tried together on top of it.
            held = [each for each, holds in zip(tried, answers, strict=True) if holds]
            if held:
                _, kept, self.best = held[0]
            if len(held) > 1:
                groups.appendleft([edit for group, _, _ in held[1:] for edit in group])
            for (group, _, candidate), holds in zip(tried, answers, strict=True):
                if not holds:
                    self._refused.add(hashlib.sha256(candidate.text).digest())
                    groups.extend(_split(group, self.batch // len(tried)))
        return bool(kept)
