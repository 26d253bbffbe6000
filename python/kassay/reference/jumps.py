"""Comparisons, steps, clamps and orderings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from kassay.reference.arrays import Array, as_result, copy_of, is_float, library_of, uniform_like
from kassay.reference.model import Kind, Origin
from kassay.reference.operation import Compute, Operation, Run, Tracing


class Jump(Operation):
    """Its result jumps, or stops moving, as an operand crosses a boundary.

    A few random runs would miss most near ties. So they only measure how far the operands stray, and other runs then
    push them that far on purpose.
    """

    def __init__(self, tracing: Tracing, kind: Kind, operands: Sequence[Array], origins: Sequence[Origin]) -> None:
        super().__init__(tracing, kind, operands, origins)
        merged = Origin.merged(origins)
        if kind is Kind.CLAMP:
            self._reads = [None] * len(operands)
        self._in_doubt = not merged.exact or any(self._reads)
        # What was rounded in place, a slice at a time, is as whole as what was rounded at once.
        if merged.stepped and kind in (Kind.STEP, Kind.CLAMP) and all((x == x.round()).all() for x in operands):
            self._in_doubt = False
        tracing.jumps = tracing.jumps or (self._in_doubt and kind is not Kind.EQUAL)
        if kind is Kind.CLAMP:
            self.origin = merged
        else:
            stepped = merged.stepped or kind is Kind.STEP
            keeps_values = kind is Kind.ORDER and self._in_doubt
            summed = merged.summed and kind is Kind.ORDER
            self.origin = replace(self.origin, exact=not keeps_values, summed=summed, stepped=stepped, maker=None)
        self._truth = [copy_of(x) for x in operands] if self._in_doubt else []
        self._squares = [library_of(x).zeros_like(x) for x in self._truth]
        self._measured = 0

    def run(self, compute: Compute, operands: Sequence[Array], run: Run) -> list[Array]:
        if not self._in_doubt:
            return compute(operands)
        if run.mode == "ties":
            read = list(operands)
            deciding = read if self.kind is Kind.EQUAL else self._pushed(operands, run)
        else:
            read = self._read(operands, run)
            self._measure(read)
            is_free = self.kind is Kind.CLAMP or (self.kind is Kind.STEP and run.mode == "free")
            deciding = read if is_free else self._truth
        results = compute(deciding)
        if self.kind is Kind.ORDER:
            return [y if is_float(y) else index for y, index in zip(compute(read), results, strict=True)]
        if self.kind is Kind.CLAMP and run.mode == "ties":
            unpushed = compute(read)[0]
            return [library_of(unpushed).where(unpushed == read[0], unpushed, results[0])]
        return results

    def _measure(self, operands: Sequence[Array]) -> None:
        for squares, x, truth in zip(self._squares, operands, self._truth, strict=True):
            squares += library_of(x).nan_to_num((x - truth) ** 2, posinf=0.0)
        self._measured += 1

    def _pushed(self, operands: Sequence[Array], run: Run) -> list[Array]:
        """All up, all down, and then each element its own way. A second operand goes against the first."""
        pushed = []
        for i, (x, squares) in enumerate(zip(operands, self._squares, strict=True)):
            share = (-1.0) ** (run.number + i) if run.number < 2 else uniform_like(x, run.random)
            pushed.append(as_result(x + share * run.limit * library_of(x).sqrt(squares / max(self._measured, 1))))
        return pushed
