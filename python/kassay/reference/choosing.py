"""Picks the rule for an operation, and the last roundings of a result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from kassay.reference.arrays import Array, is_float, library_of, size_of
from kassay.reference.elementwise import Elementwise, Recomputed
from kassay.reference.formats import Format, Rounding
from kassay.reference.jumps import Jump
from kassay.reference.model import Kind, Origin
from kassay.reference.operation import Compute, Operation, Run, Tracing
from kassay.reference.sums import ScaledSum, Sum, Unknown


def operation_for(
    tracing: Tracing,
    kind: Kind,
    compute: Compute,
    operands: Sequence[Array],
    origins: Sequence[Origin],
    results: Sequence[Array],
) -> Operation | None:
    """None for an operation that only moves values."""
    if kind is Kind.CLAMP and len(operands) > 1 and all(size_of(x) > 1 for x in operands):
        return None  # whichever it takes has errors of its own
    if kind is Kind.MOVE or (kind is Kind.UNKNOWN and _only_moves(operands, results)):
        return None
    if kind is Kind.WEIGHTED_SUM:
        is_exact = Origin.merged(origins).exact and all(map(tracing.model.working.holds, results))
        return Sum(tracing, Kind.SCATTER, operands, origins if is_exact else _inexact(origins), compute)
    if kind in (Kind.SUM, Kind.SCATTER, Kind.PRODUCT, Kind.CONVOLUTION):
        return Sum(tracing, kind, operands, origins, compute)
    if kind is Kind.RECOMPUTED:
        return Recomputed(tracing, operands, origins)
    if kind in (Kind.UNKNOWN, Kind.RESAMPLE):
        return Unknown(tracing, kind, operands, _inexact(origins), results)
    if kind in (Kind.CLAMP, Kind.STEP, Kind.COMPARE, Kind.EQUAL, Kind.ORDER):
        return Jump(tracing, kind, operands, origins)
    if kind in (Kind.MULTIPLY, Kind.DIVIDE) and _may_scale_terms(tracing, operands, origins, results):
        return ScaledSum(tracing, kind, operands, _inexact(origins), results)
    return Elementwise(tracing, kind, operands, origins, results)


def _inexact(origins: Sequence[Origin]) -> list[Origin]:
    """For an operation whose first step cannot be seen, and may round or narrow even an input."""
    return [replace(origin, exact=False) for origin in origins]


def _may_scale_terms(
    tracing: Tracing, operands: Sequence[Array], origins: Sequence[Origin], results: Sequence[Array]
) -> bool:
    """Whether a constant scales an exact sum here, in a way that a kernel may do with roundings."""
    total = origins[0].maker if origins else None
    if not isinstance(total, Sum) or not total.terms or not origins[0].exact:
        return False
    if any(origin.from_floats for origin in origins[1:]):
        return False
    is_mean = total.terms.count > 2 and results[0].shape == operands[0].shape
    is_mean = is_mean and bool((results[0] * total.terms.count == operands[0]).all())
    return is_mean or not tracing.model.working.holds(results[0])


def _only_moves(operands: Sequence[Array], results: Sequence[Array]) -> bool:
    library = library_of(results[0])
    known = [x.ravel() for x in operands]
    moved = (y[~library.isnan(y) & (y != 0)] for y in results if is_float(y))
    return all(size_of(y) == 0 or (bool(known) and library.isin(y, library.concatenate(known)).all()) for y in moved)


def _ends_in_narrow_steps(origin: Origin) -> bool:
    """Whether the last operation may round in a way that its operands' roundings do not stand for.

    The errors of narrowed terms average out of a sum, and those of its parts do not. A function may be spelled in
    several narrow steps, and a constant may be narrow.
    """
    if isinstance(origin.maker, Sum | Unknown):
        return origin.narrowed > 0
    is_arithmetic = origin.maker and origin.maker.kind in (Kind.ADD, Kind.MULTIPLY, Kind.DIVIDE)
    return isinstance(origin.maker, Elementwise) and not (is_arithmetic and origin.maker.narrows)


class Output:
    """The last roundings of a result, before the store's own."""

    def __init__(self, tracing: Tracing, truth: Array, origin: Origin, stored: Format | None) -> None:
        self.origin = origin
        self._rounding = None
        if not is_float(truth):
            return
        formats = []
        if origin.exact and not tracing.model.working.holds(truth):
            formats.append(tracing.model.arithmetic)
        if origin.cast and (stored is None or origin.cast.digits < stored.digits):
            formats.append(origin.cast)
        narrow = tracing.narrow_format([origin])
        if narrow and not origin.exact and _ends_in_narrow_steps(origin):
            formats.append(narrow)
            self.origin = replace(origin, narrowed=origin.narrowed or narrow.digits)
        coarsest = min(formats, key=lambda one: one.digits, default=None)
        if coarsest and not (origin.exact and coarsest.holds(truth)):
            self._rounding = Rounding(coarsest.with_any_size(), truth)

    def run(self, values: Array, run: Run) -> Array:
        return self._rounding.apply(values, run.random) if self._rounding and run.mode != "ties" else values
