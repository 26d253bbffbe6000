"""Arithmetic and functions of each element."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kassay.reference.arrays import Array, as_result, distinct_elements, size_of
from kassay.reference.formats import Rounding
from kassay.reference.model import Kind, Origin
from kassay.reference.operation import ADDITIONS_NARROWED, Operation, Run, Tracing

_FAST_TANH_DIGITS = 11
# A kernel takes a run of decays as the exponential of a difference of running sums, which are up to 64 times as large.
_DIGITS_LOST_IN_CHUNK = 6


class Elementwise(Operation):
    def __init__(
        self,
        tracing: Tracing,
        kind: Kind,
        operands: Sequence[Array],
        origins: Sequence[Origin],
        results: Sequence[Array],
    ) -> None:
        super().__init__(tracing, kind, operands, origins)
        model = tracing.model
        exact = kind in (Kind.ADD, Kind.MULTIPLY) and self.exact_operands and model.working.holds(results[0])
        if not exact:
            self._round_everything(operands, results)
        if kind is Kind.MULTIPLY and len(origins) == 2:
            self._allow_for_chunks(operands, origins)
        self._near_one = None
        if kind in (Kind.NEAR_ONE, Kind.TANH) and model.approximate:
            self._near_one = Rounding(model.arithmetic, np.ones(1))
        if kind is Kind.TANH and model.fast:
            self._writes = [Rounding(model.working.with_digits(_FAST_TANH_DIGITS), results[0])]
            self.origin = replace(self.origin, narrowed=self.origin.narrowed or _FAST_TANH_DIGITS)
        additions = Origin.merged(origins).additions + 1 if kind is Kind.ADD else 0
        if kind in (Kind.ADD, Kind.MULTIPLY):
            summed = self.origin.summed or additions > ADDITIONS_NARROWED
            self.origin = replace(self.origin, carried=Origin.merged(origins).carried + (kind is Kind.ADD))
        else:
            summed = kind is Kind.DIVIDE and len(origins) > 0 and origins[0].summed
        self.origin = replace(self.origin, exact=exact, additions=additions, summed=summed)
        self._broadcast = 0
        if kind is Kind.MULTIPLY and len(operands) == 2 and all(origin.from_floats for origin in origins):
            sizes = [distinct_elements(x) for x in operands]
            self._broadcast = sum(1 < size < size_of(results[0]) for size in sizes)
            self._fits = [
                origin.exact and model.multiply is not None and model.multiply.holds(x)
                for x, origin in zip(operands, origins, strict=True)
            ]
        if self._broadcast == 2:
            self.join_matrix_product(tracing)

    def _allow_for_chunks(self, operands: Sequence[Array], origins: Sequence[Origin]) -> None:
        chunked = self._model.arithmetic.with_digits(self._model.arithmetic.digits - _DIGITS_LOST_IN_CHUNK)
        for i, read in enumerate(self._reads):
            # It scales the state of a recurrence, or the scores of the same recurrence written as attention.
            is_decay = origins[i].exponential and (origins[1 - i].decayed or origins[1 - i].of_products)
            if is_decay and read and read.format.digits > chunked.digits:
                self._reads[i] = Rounding(chunked, operands[i])

    def join_matrix_product(self, tracing: Tracing) -> None:
        """An outer product, or a broadcast product that is then summed, is a matrix product to a kernel."""
        if not self._broadcast:
            return
        tracing.kinds.add(Kind.PRODUCT)
        multiply = self._model.multiply
        for i, read in enumerate(self._reads):
            if multiply and not self._fits[i] and (read is None or read.format.digits > multiply.digits):
                self._reads[i] = Rounding(multiply, np.ones(1))
                self.origin = replace(self.origin, exact=False, narrowed=multiply.digits)

    def _disturb(self, results: list[Array], run: Run) -> list[Array]:
        if self._near_one:
            moved = results[0].clip(-1, 1) + 2
            results[0] = as_result(results[0] + (self._near_one.apply(moved, run.random) - moved))
        return results


class Recomputed(Operation):
    def __init__(self, tracing: Tracing, operands: Sequence[Array], origins: Sequence[Origin]) -> None:
        super().__init__(tracing, Kind.RECOMPUTED, operands, origins)
        self._reads = [None, None, Rounding(tracing.model.arithmetic, operands[2])]
        self.origin = origins[0]
