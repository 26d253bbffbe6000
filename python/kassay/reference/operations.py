"""How each kind of operation may round. docs/bounds.md gives the reasons.

An operation is set up once, from its true operands, and then run many times with different roundings.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kassay.reference.formats import Array, Format, Rounding, last_place
from kassay.reference.model import Kind, Model, Origin

# From an operation's float operands to all of its results.
Compute = Callable[[Sequence[Array]], list[Array]]

# After this many additions in a row a value is an accumulator, which a kernel may not narrow.
_NARROWED_ADDITIONS = 2
# The deviation of one rounding's relative error, as a share of the largest, for values spread evenly in a binade.
_DEVIATION = 0.425
_FAST_TANH_DIGITS = 11
# A kernel takes a run of decays as the exponential of a difference of running sums, which are up to 64 times as large.
_DIGITS_LOST_IN_CHUNK = 6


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


def is_float(array: Array) -> bool:
    return bool(array.dtype == np.float64)


class Tracing:
    """What the operations of one call have in common."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.kinds: set[Kind] = set()
        self.jumps = False
        self.widens = False  # the reference casts to f32, so it counts on that range
        self.in_fused_operation: object = None  # which one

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
            exponential=kind is Kind.EXPONENTIAL,
            decayed=merged.decayed or (kind is Kind.MULTIPLY and merged.exponential),
            additions=0,
            cast=None,
            maker=self,
        )

    def _narrowing(self, tracing: Tracing, narrow: Format | None, operand: Array, origin: Origin) -> Rounding | None:
        is_accumulator = self.kind is Kind.ADD and origin.additions > _NARROWED_ADDITIONS
        is_internal = self.part_of is not None and origin.maker is not None and origin.maker.part_of is self.part_of
        formats = [origin.cast]
        if is_accumulator:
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
            summed = self.origin.summed or additions > _NARROWED_ADDITIONS
        else:
            summed = kind is Kind.DIVIDE and len(origins) > 0 and origins[0].summed
        self.origin = replace(self.origin, exact=exact, additions=additions, summed=summed)
        self._broadcast = 0
        if kind is Kind.MULTIPLY and len(operands) == 2 and all(origin.from_floats for origin in origins):
            sizes = [_distinct_elements(x) for x in operands]
            self._broadcast = sum(1 < size < results[0].size for size in sizes)
            self._fits = [
                origin.exact and model.multiply is not None and model.multiply.holds(x)
                for x, origin in zip(operands, origins, strict=True)
            ]
        if self._broadcast == 2:
            self.join_matrix_product(tracing)

    def _allow_for_chunks(self, operands: Sequence[Array], origins: Sequence[Origin]) -> None:
        chunked = self._model.arithmetic.with_digits(self._model.arithmetic.digits - _DIGITS_LOST_IN_CHUNK)
        for i, read in enumerate(self._reads):
            is_recurrence = origins[i].exponential and origins[1 - i].decayed
            if is_recurrence and read and read.format.digits > chunked.digits:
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
            moved = np.clip(results[0], -1, 1) + 2
            results[0] = np.asarray(results[0] + (self._near_one.apply(moved, run.random) - moved))
        return results


def _distinct_elements(array: Array) -> int:
    return int(np.prod([size for size, stride in zip(array.shape, array.strides, strict=True) if stride]))


class Recomputed(Operation):
    def __init__(self, tracing: Tracing, operands: Sequence[Array], origins: Sequence[Origin]) -> None:
        super().__init__(tracing, Kind.RECOMPUTED, operands, origins)
        self._reads = [None, None, Rounding(tracing.model.arithmetic, operands[2])]
        self.origin = origins[0]


class Sum(Operation):
    """Anything whose results are sums of its operands, or of their products. The terms may be added in any order."""

    def __init__(
        self, tracing: Tracing, kind: Kind, operands: Sequence[Array], origins: Sequence[Origin], compute: Compute
    ) -> None:
        origins = list(origins)
        may_be_regrouped = kind is Kind.CONVOLUTION or (kind is Kind.PRODUCT and Origin.merged(origins).summed)
        if kind is Kind.CONVOLUTION:
            kind = Kind.PRODUCT
        for i, origin in enumerate(origins):
            if kind is Kind.SUM and isinstance(origin.maker, Elementwise):
                origin.maker.join_matrix_product(tracing)
                origins[i] = Origin.merged([origin, origin.maker.origin]) if origin.narrowed == 0 else origin
        super().__init__(tracing, kind, operands, origins)
        model = tracing.model
        to = model.matrix_accumulate if kind is Kind.PRODUCT else model.accumulate
        truncates = kind is Kind.PRODUCT and model.tensor_cores
        finite = [np.where(np.isfinite(x), x, 0.0) for x in operands]
        # A sum of narrowed terms, or one that is regrouped, may be made in a few parts that are stored narrow.
        parts = tracing.narrow_format(origins) if may_be_regrouped or self.narrows else None
        if may_be_regrouped:
            parts = parts or model.multiply
        digits = to.digits - (2 if truncates else 0)
        exact = self.exact_operands and self._is_exact(finite, compute, parts.digits if parts else digits)
        self.origin = replace(self.origin, exact=exact, summed=True)
        if parts and not exact:
            self.origin = replace(self.origin, narrowed=self.origin.narrowed or parts.digits)
        self._errors: list[tuple[Array, Array, Array]] = []
        if exact:
            return
        self._round_everything(operands, [])
        counts = compute([(x != 0).astype(np.float64) for x in finite])
        for count, squares in zip(counts, compute([np.square(x) for x in finite]), strict=True):
            count = np.abs(count)
            random_walk = _DEVIATION * to.unit * np.sqrt(count)
            # Truncation, equal terms and terms too small to count all err one way, by up to half a unit each.
            drift = count * to.unit / 16
            share = random_walk + drift / 2 if truncates else random_walk
            if parts:
                share = np.hypot(share, _DEVIATION * parts.unit * (count > 1))
            self._errors.append((random_walk, drift, share * np.sqrt(np.abs(squares))))

    def _is_exact(self, operands: Sequence[Array], compute: Compute, digits: int) -> bool:
        places = [last_place(x) for x in operands]
        place = min(places)
        if self.kind is Kind.PRODUCT:
            place = places[0] * places[1] if len(places) == 2 else float(np.prod(np.minimum(places, 1)))
        return all(np.abs(m).max(initial=0) < place * 2.0**digits for m in compute([np.abs(x) for x in operands]))

    def _disturb(self, results: list[Array], run: Run) -> list[Array]:
        for i, (random_walk, drift, of_terms) in enumerate(self._errors):
            # Two draws for the whole result are shared by its elements, as equal terms' errors are.
            shared = random_walk * run.random.standard_normal() + drift * run.random.standard_normal()
            own = of_terms * run.random.standard_normal(of_terms.shape, dtype=np.float32)
            results[i] = np.asarray(results[i] * (1 + shared) + own)
        return results


class Unknown(Operation):
    """Taken to be backward stable, with an error in each result that follows the size of them all."""

    def __init__(
        self, tracing: Tracing, operands: Sequence[Array], origins: Sequence[Origin], results: Sequence[Array]
    ) -> None:
        super().__init__(tracing, Kind.UNKNOWN, operands, origins)
        self._round_everything(operands, results)
        self.origin = replace(self.origin, summed=True)
        longest = max((size for x in operands for size in x.shape), default=1)
        share = _DEVIATION * tracing.model.accumulate.unit * np.sqrt(longest)
        self._errors = [share * _root_mean_square(y) if is_float(y) else 0.0 for y in results]

    def _disturb(self, results: list[Array], run: Run) -> list[Array]:
        pairs = zip(results, self._errors, strict=True)
        return [np.asarray(y + error * run.random.standard_normal(y.shape)) if error else y for y, error in pairs]


def _root_mean_square(array: Array) -> float:
    finite = array[np.isfinite(array)]
    return float(np.sqrt(np.mean(np.square(finite)))) if finite.size else 0.0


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
        tracing.jumps = tracing.jumps or (self._in_doubt and kind is not Kind.EQUAL)
        if kind is Kind.CLAMP:
            self.origin = merged
        else:
            stepped = merged.stepped or kind is Kind.STEP
            keeps_values = kind is Kind.ORDER and self._in_doubt
            summed = merged.summed and kind is Kind.ORDER
            self.origin = replace(self.origin, exact=not keeps_values, summed=summed, stepped=stepped, maker=None)
        self._truth = [x.copy() for x in operands] if self._in_doubt else []
        self._squares = [np.zeros(x.shape) for x in self._truth]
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
            return [np.where(unpushed == read[0], unpushed, results[0])]
        return results

    def _measure(self, operands: Sequence[Array]) -> None:
        for squares, x, truth in zip(self._squares, operands, self._truth, strict=True):
            squares += np.nan_to_num(np.square(x - truth), posinf=0.0)
        self._measured += 1

    def _pushed(self, operands: Sequence[Array], run: Run) -> list[Array]:
        """All up, all down, and then each element its own way. A second operand goes against the first."""
        pushed = []
        for i, (x, squares) in enumerate(zip(operands, self._squares, strict=True)):
            share = (-1.0) ** (run.number + i) if run.number < 2 else run.random.uniform(-1, 1, x.shape)
            pushed.append(np.asarray(x + share * run.limit * np.sqrt(squares / max(self._measured, 1))))
        return pushed


def operation_for(
    tracing: Tracing,
    kind: Kind,
    compute: Compute,
    operands: Sequence[Array],
    origins: Sequence[Origin],
    results: Sequence[Array],
) -> Operation | None:
    """None for an operation that only moves values."""
    if kind is Kind.CLAMP and len(operands) > 1 and all(x.size > 1 for x in operands):
        return None  # whichever it takes has errors of its own
    if kind is Kind.MOVE or (kind is Kind.UNKNOWN and _only_moves(operands, results)):
        return None
    if kind in (Kind.SUM, Kind.PRODUCT, Kind.CONVOLUTION):
        return Sum(tracing, kind, operands, origins, compute)
    if kind is Kind.RECOMPUTED:
        return Recomputed(tracing, operands, origins)
    if kind is Kind.UNKNOWN:
        return Unknown(tracing, operands, origins, results)
    if kind in (Kind.CLAMP, Kind.STEP, Kind.COMPARE, Kind.EQUAL, Kind.ORDER):
        return Jump(tracing, kind, operands, origins)
    return Elementwise(tracing, kind, operands, origins, results)


def _only_moves(operands: Sequence[Array], results: Sequence[Array]) -> bool:
    known = np.concatenate([np.zeros(1), *(x.ravel() for x in operands)])
    return all(np.isin(y[~np.isnan(y)], known).all() for y in results if is_float(y))


def _ends_in_narrow_steps(origin: Origin) -> bool:
    """Whether the last operation may round in a way that its operands' roundings do not stand for.

    The errors of narrowed terms average out of a sum, and those of its parts do not. A function may be spelled in
    several narrow steps, and a constant may be narrow.
    """
    if isinstance(origin.maker, Sum):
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
