"""Floating-point formats, and rounding f64 arrays to them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from kassay.reference.arrays import Array, as_floats, as_result, is_numpy, library_of, size_of

_F64_DIGITS = 53
_NO_PLACE = 1.0e100
# Rounding passes over its values four times, so it takes as many at once as stay in a core's cache.
_ELEMENTS_IN_CACHE = 1 << 15


@dataclass(frozen=True)
class Format:
    digits: int
    min_exponent: int
    largest: float
    truncates: bool = False
    flushes: bool = False  # subnormals become zero

    @property
    def unit(self) -> float:
        """The largest relative error of rounding to nearest."""
        return 2.0**-self.digits

    def holds(self, values: Array) -> bool:
        # In f64 a result that rounded looks like one that did not, unless its last digits are zeros.
        digits = min(self.digits, 44)
        if (values.view(library_of(values).int64) & ((1 << (_F64_DIGITS - digits)) - 1)).any():
            return False
        return not self.is_left_by(values)

    def is_left_by(self, values: Array) -> bool:
        """Whether some finite value is subnormal in this format, or within a factor of 2 of overflowing it."""
        sizes = abs(values)
        subnormal = (sizes < 2.0**self.min_exponent) & (sizes > 0)
        return bool(subnormal.any() or ((sizes > self.largest / 2) & (sizes < np.inf)).any())

    def with_digits(self, digits: int) -> Format:
        return replace(self, digits=digits)

    def with_any_size(self) -> Format:
        return replace(self, largest=np.inf)


F16 = Format(11, -14, 65504.0)
BF16 = Format(8, -126, float.fromhex("0x1.fep127"))
F32 = Format(24, -126, float.fromhex("0x1.fffffep127"))
BY_NAME = {"f16": F16, "bf16": BF16, "f32": F32, "e4m3": Format(4, -6, 448.0), "e5m2": Format(3, -14, 57344.0)}


class Rounding:
    """One place where a kernel may round. `truth` is what passes through it when nothing does."""

    def __init__(self, to: Format, truth: Array) -> None:
        self.format = to
        self._leaves_range = to.is_left_by(truth)
        dropped = _F64_DIGITS - to.digits
        self._half = 0 if to.truncates else 1 << dropped >> 1
        self._mask = -(1 << dropped)
        # Twice the format's own, so that once the stretch is undone they are no finer than it.
        self._normal = 2.0 ** (to.min_exponent + 1)
        self._spacing = 2 * self._normal * (1 if to.flushes else to.unit)

    def apply(self, values: Array, random: np.random.Generator) -> Array:
        """Rounds to the format's grid, stretched by a random factor.

        Each value's error is then random, even next to a grid point, but equal values get equal errors, as they do in
        a kernel. Independent noise would average out over a constant row, and a kernel's errors do not.
        """
        stretch = 2.0 ** random.random()
        if not is_numpy(values) and values.is_cuda:
            return self._round_on_gpu(values, stretch)
        if not is_numpy(values) or values.size <= _ELEMENTS_IN_CACHE or not values.flags.c_contiguous:
            return self._round_stretched(as_result(values * stretch), stretch)
        rounded = np.empty_like(values)
        for start in range(0, values.size, _ELEMENTS_IN_CACHE):
            given, part = (array.reshape(-1)[start : start + _ELEMENTS_IN_CACHE] for array in (values, rounded))
            self._round_stretched(np.multiply(given, stretch, out=part), stretch)
        return rounded

    def _round_on_gpu(self, values: Array, stretch: float) -> Array:
        from kassay.reference.gpu_rounding import round_stretched

        limits = {}
        if self._leaves_range:
            limits = {"normal": self._normal, "spacing": self._spacing, "largest": self.format.largest}
        return round_stretched(values, stretch=stretch, half=float(self._half), mask=float(self._mask), **limits)

    def _round_stretched(self, rounded: Array, stretch: float) -> Array:
        """In place."""
        bits = rounded.view(library_of(rounded).int64)
        bits += self._half
        bits &= self._mask
        if self._leaves_range:
            self._limit_range(rounded)
        rounded /= stretch
        return rounded

    def _limit_range(self, rounded: Array) -> None:
        library, sizes = library_of(rounded), abs(rounded)
        subnormal = library.round(rounded / self._spacing) * self._spacing
        limited = library.where(sizes < self._normal, subnormal, rounded)
        rounded[...] = library.where(sizes > self.format.largest, rounded * np.inf, limited)


def last_place(values: Array) -> float:
    """The largest power of two of which every finite value is a multiple."""
    library = library_of(values)
    fractions, exponents = library.frexp(values[library.isfinite(values) & (values != 0)])
    if size_of(fractions) == 0:
        return _NO_PLACE
    whole = library.asarray(fractions * 2.0**_F64_DIGITS, dtype=library.int64)
    places = exponents + library.frexp(as_floats(whole & -whole))[1] - (_F64_DIGITS + 1)
    return min(math.ldexp(1, int(places.min())), _NO_PLACE)
