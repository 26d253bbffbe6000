"""What all operations have in common. docs/bounds.md gives the reasons for how each rounds.

An operation is set up once, from its true operands, and then run many times with different roundings.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kassay.reference.arrays import Array, is_float
from kassay.reference.formats import Format, Rounding
from kassay.reference.model import Kind, Model, Origin

# From an operation's float operands to all of its results.
Compute = Callable[[Sequence[Array]], list[Array]]

# After this many additions in a row a value is an accumulator, which a kernel may not narrow.
ADDITIONS_NARROWED = 2
# The same for one that is multiplied between them. A formula may have a few such steps, but a recurrence has more.
_STEPS_NARROWED = 6


class Untraceable(Exception):
    """The function does arithmetic that cannot be seen."""


@dataclass(frozen=True)
class Run:
    """One run of the ensemble.

    `rounded` rounds, and makes every jump as the true values do. `free` lets steps fall where the rounded values take
    them. `ties` does not round, and pushes what decides each jump by up to `limit` deviations.
    """

    mode: str
    number: int
    limit: float
    random: np.random.Generator


class Tracing:
    """What the operations of one call have in common."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.kinds: set[Kind] = set()
        self.wants_runs = True  # and not only the true values
        self.jumps = False
        self.widens = False  # the reference casts to f32, so it counts on that range
        self.in_fused_operation: object = None  # which one
        self.in_moments = False  # a mean and a variance together

    def narrow_format(self, origins: Sequence[Origin]) -> Format | None:
        narrow = self.model.intermediate
        if narrow is None or not (self.model.narrows_everything or any(origin.from_narrow for origin in origins)):
            return None
        return narrow.with_any_size() if self.widens else narrow


class Operation:
    """Rounds its operands as it reads them, and its results."""

    def __init__(self, tracing: Tracing, kind: Kind, operands: Sequence[Array], origins: Sequence[Origin]) -> None:
        tracing.kinds.add(kind)
        self.kind = kind
        self.part_of = tracing.in_fused_operation
        self._model = tracing.model
        narrow = tracing.narrow_format(origins)
        self._reads = [self._narrowing(tracing, narrow, *pair) for pair in zip(operands, origins, strict=True)]
        self.narrows = any(self._reads)
        self._writes: list[Rounding | None] = []
        merged = Origin.merged(origins)
        digits = [read.format.digits for read in self._reads if read] + [merged.narrowed]
        self.exact_operands = merged.exact and not self.narrows and all(map(self._model.working.holds, operands))
        self.origin = replace(
            merged,
            exact=False,
            narrowed=min(filter(None, digits), default=0),
            of_products=kind is Kind.PRODUCT or (merged.of_products and kind in (Kind.MULTIPLY, Kind.DIVIDE)),
            exponential=kind is Kind.EXPONENTIAL,
            decayed=merged.decayed or (kind is Kind.MULTIPLY and merged.exponential),
            additions=0,
            carried=0,
            cast=None,
            maker=self,
        )

    def _narrowing(self, tracing: Tracing, narrow: Format | None, operand: Array, origin: Origin) -> Rounding | None:
        is_accumulator = self.kind is Kind.ADD and origin.additions > ADDITIONS_NARROWED
        is_state = self.kind in (Kind.ADD, Kind.MULTIPLY) and origin.carried > _STEPS_NARROWED
        is_internal = self.part_of is not None and origin.maker is not None and origin.maker.part_of is self.part_of
        formats = [origin.cast]
        if is_accumulator or is_state:
            formats.append(self._model.accumulate if self._model.accumulate.digits < 24 else None)
        elif not is_internal:
            formats.append(narrow)
        if self.kind is Kind.PRODUCT:
            formats.append(self._model.multiply)
            formats.append(self._model.intermediate if narrow else None)
        coarsest = min(filter(None, formats), key=lambda one: (one.digits, one.largest), default=None)
        if coarsest is None or (origin.exact and coarsest.holds(operand)):
            return None
        return Rounding(coarsest, operand)

    def _round_everything(self, operands: Sequence[Array], results: Sequence[Array]) -> None:
        arithmetic = self._model.arithmetic
        # Beside a narrowed operand the other roundings are lost, unless the result leaves the range.
        if not self.narrows:
            self._reads = [Rounding(arithmetic, x) for x in operands]
        self._writes = [
            Rounding(arithmetic, y) if is_float(y) and (not self.narrows or arithmetic.is_left_by(y)) else None
            for y in results
        ]

    def _read(self, operands: Sequence[Array], run: Run) -> list[Array]:
        return [read.apply(x, run.random) if read else x for read, x in zip(self._reads, operands, strict=True)]

    def run(self, compute: Compute, operands: Sequence[Array], run: Run) -> list[Array]:
        if run.mode == "ties":
            return compute(operands)
        results = self._disturb(compute(self._read(operands, run)), run)
        for i, write in enumerate(self._writes):
            if write:
                results[i] = write.apply(results[i], run.random)
        return results

    def _disturb(self, results: list[Array], run: Run) -> list[Array]:
        return results
