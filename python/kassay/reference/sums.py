"""Operations that add many terms."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kassay.reference.arrays import Array, as_floats, as_result, is_float, library_of, normal_like, size_of
from kassay.reference.elementwise import Elementwise
from kassay.reference.formats import last_place
from kassay.reference.model import Kind, Origin
from kassay.reference.operation import Compute, Operation, Run, Tracing

# The deviation of one rounding's relative error, as a share of the largest, for values spread evenly in a binade.
_DEVIATION = 0.425


@dataclass(frozen=True)
class Terms:
    """Those of the results of an exact sum."""

    count: int
    root_of_squares: float  # of a typical result's terms
    one_sidedness: float  # 1 if they have one sign, and near 0 if they cancel


class Sum(Operation):
    """Anything whose results are sums of its operands, or of their products. The terms may be added in any order."""

    def __init__(
        self, tracing: Tracing, kind: Kind, operands: Sequence[Array], origins: Sequence[Origin], compute: Compute
    ) -> None:
        origins = list(origins)
        may_be_regrouped = kind is Kind.CONVOLUTION or (kind is Kind.PRODUCT and Origin.merged(origins).summed)
        is_scattered = kind is Kind.SCATTER
        kind = {Kind.CONVOLUTION: Kind.PRODUCT, Kind.SCATTER: Kind.SUM}.get(kind, kind)
        for i, origin in enumerate(origins):
            if kind is Kind.SUM and isinstance(origin.maker, Elementwise):
                origin.maker.join_matrix_product(tracing)
                origins[i] = Origin.merged([origin, origin.maker.origin]) if origin.narrowed == 0 else origin
        super().__init__(tracing, kind, operands, origins)
        model = tracing.model
        to = model.matrix_accumulate if kind is Kind.PRODUCT else model.accumulate
        truncates = kind is Kind.PRODUCT and model.tensor_cores
        finite = [as_result(library_of(x).nan_to_num(x, nan=0.0, posinf=0.0, neginf=0.0)) for x in operands]
        # A sum that is regrouped, scattered or of narrowed terms may be made in a few parts that are stored narrow.
        parts = tracing.narrow_format(origins) if may_be_regrouped or is_scattered or self.narrows else None
        if may_be_regrouped:
            parts = parts or model.multiply
        digits = to.digits - (2 if truncates else 0)
        may_be_exact = self.exact_operands and not tracing.in_moments
        exact = may_be_exact and self._is_exact(finite, compute, parts.digits if parts else digits)
        self.origin = replace(self.origin, exact=exact, summed=True)
        if parts and not exact:
            self.origin = replace(self.origin, narrowed=self.origin.narrowed or parts.digits)
        self._errors: list[tuple[Array, Array, Array]] = []
        self.terms = _terms_of(finite, compute) if exact and kind is Kind.SUM else None
        if exact:
            return
        self._round_everything(operands, [])
        counts = compute([as_floats(x != 0) for x in finite])
        for count, squares in zip(counts, compute([x * x for x in finite]), strict=True):
            library, count = library_of(count), abs(count)
            random_walk = _DEVIATION * to.unit * library.sqrt(count)
            # Truncation, equal terms and terms too small to count all err one way, by up to half a unit each.
            drift = count * to.unit / 16
            share = random_walk + drift / 2 if truncates else random_walk
            if parts:
                share = library.hypot(share, _DEVIATION * parts.unit * as_floats(count > 1))
            self._errors.append((random_walk, drift, share * library.sqrt(abs(squares))))

    def _is_exact(self, operands: Sequence[Array], compute: Compute, digits: int) -> bool:
        places = [last_place(x) for x in operands]
        place = min(places)
        if self.kind is Kind.PRODUCT:
            place = places[0] * places[1] if len(places) == 2 else float(np.prod(np.minimum(places, 1)))
        return all((abs(m) < place * 2.0**digits).all() for m in compute([abs(x) for x in operands]))

    def _disturb(self, results: list[Array], run: Run) -> list[Array]:
        for i, errors in enumerate(self._errors):
            results[i] = _with_errors(results[i], *errors, run)
        return results


def _terms_of(operands: Sequence[Array], compute: Compute) -> Terms | None:
    sizes = compute([abs(x) for x in operands])[0].sum()
    if not sizes:
        return None
    count = compute([library_of(x).ones_like(x) for x in operands])[0].max()
    squares = compute([x * x for x in operands])[0].mean()
    return Terms(int(count), math.sqrt(abs(squares)), float(abs(compute(operands)[0]).sum() / sizes))


class ScaledSum(Elementwise):
    """An exact sum times a constant. A kernel may scale each term, or keep a running mean, and then its sum rounds."""

    def __init__(
        self,
        tracing: Tracing,
        kind: Kind,
        operands: Sequence[Array],
        origins: Sequence[Origin],
        results: Sequence[Array],
    ) -> None:
        super().__init__(tracing, kind, operands, origins, results)
        terms: Terms = origins[0].maker.terms
        unit = tracing.model.accumulate.unit
        self._random_walk = _DEVIATION * unit * math.sqrt(terms.count)
        # Equal terms of opposite signs round opposite ways. Without this a long mean would hide a lost term.
        self._drift = terms.count * unit / 16 * terms.one_sidedness
        self._of_terms = self._random_walk * terms.root_of_squares

    def _read(self, operands: Sequence[Array], run: Run) -> list[Array]:
        total, *others = super()._read(operands, run)
        return [_with_errors(total, self._random_walk, self._drift, self._of_terms, run), *others]


def _with_errors(sums: Array, random_walk: Any, drift: Any, of_terms: Any, run: Run) -> Array:
    # Two draws for the whole result are shared by its elements, as equal terms' errors are.
    shared = random_walk * run.random.standard_normal() + drift * run.random.standard_normal()
    own = of_terms * normal_like(sums, run.random, np.float32)
    return as_result(sums * (1 + shared) + own)


class Unknown(Operation):
    """Taken to be backward stable, with an error in each result that follows the size of them all."""

    def __init__(
        self,
        tracing: Tracing,
        kind: Kind,
        operands: Sequence[Array],
        origins: Sequence[Origin],
        results: Sequence[Array],
    ) -> None:
        super().__init__(tracing, kind, operands, origins)
        self._round_everything(operands, results)
        self.origin = replace(self.origin, summed=True)
        longest = max((size for x in operands for size in x.shape), default=1)
        share = _DEVIATION * tracing.model.accumulate.unit * math.sqrt(longest)
        if kind is Kind.RESAMPLE:  # a weight errs as much as a coordinate does
            share = _DEVIATION * tracing.model.arithmetic.unit * longest
        self._errors = [share * _root_mean_square(y) if is_float(y) else 0.0 for y in results]

    def _disturb(self, results: list[Array], run: Run) -> list[Array]:
        pairs = zip(results, self._errors, strict=True)
        return [as_result(y + error * normal_like(y, run.random)) if error else y for y, error in pairs]


def _root_mean_square(array: Array) -> float:
    finite = array[library_of(array).isfinite(array)]
    return math.sqrt((finite * finite).mean()) if size_of(finite) else 0.0
