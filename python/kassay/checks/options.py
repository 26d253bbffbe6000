"""The arguments of `check`, with all that can be refused before a tensor is looked at."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

Function = Callable[..., Any]

_PRECISION_KEYS = ("accumulate", "multiply", "intermediate", "math")


@dataclass(frozen=True, eq=False)
class Kept:
    """What `keep` returns."""

    value: Any


def unwrapped(value: Any) -> Any:
    return value.value if isinstance(value, Kept) else value


def _require(name: str, value: object, fits: bool, wanted: str) -> None:
    if not fits:
        raise TypeError(f"`{name}` must be {wanted}, not {type(value).__name__}")


def _is_number(value: object, kind: Any) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


@dataclass(frozen=True, eq=False)
class Options:
    kernel: Any
    reference: Any
    args: Any
    kwargs: Any
    inputs: Any
    configs: Any
    must_see: Any
    clobbers: Any
    accept: Any
    explore: Any
    seed: Any
    precision: Any

    def __post_init__(self) -> None:
        self._check_types()
        if self.inputs not in (None, "all", "given"):
            raise ValueError(f'`inputs` must be "all", "given" or None, not {self.inputs!r}')
        if self.configs not in (None, "all"):
            raise ValueError(f'`configs` must be "all" or None, not {self.configs!r}')
        if self.must_see is not None and not 0 < self.must_see <= 1:
            raise ValueError(f"`must_see` is a relative error above 0 and at most 1, such as 0.02, not {self.must_see}")
        if self.explore < 0:
            raise ValueError(f"`explore` cannot be {self.explore} variants")
        if not 0 <= self.seed < 2**63:
            raise ValueError(f"`seed` must be from 0 to 2**63 - 1, not {self.seed}")
        if unknown := [key for key in self.precision or () if key not in _PRECISION_KEYS]:
            raise ValueError(f"`precision` has no key {unknown[0]!r}; there are: {', '.join(_PRECISION_KEYS)}")

    def _check_types(self) -> None:
        for name in ("kernel", "reference"):
            function = unwrapped(getattr(self, name))
            _require(name, function, callable(function), "callable")
        _require("args", self.args, isinstance(self.args, tuple | list), "a tuple, such as (x,)")
        has_names = isinstance(self.kwargs, Mapping) and all(isinstance(key, str) for key in self.kwargs)
        _require("kwargs", self.kwargs, has_names, "a dict whose keys are strings")
        _require("must_see", self.must_see, self.must_see is None or _is_number(self.must_see, int | float), "a number")
        _require("seed", self.seed, _is_number(self.seed, int), "an int")
        _require("explore", self.explore, isinstance(self.explore, int), "True, False or a number of variants")
        _require("precision", self.precision, isinstance(self.precision, Mapping | None), "a dict")
        functions = self.accept.values() if isinstance(self.accept, Mapping) else [self.accept]
        are_functions = self.accept is None or all(map(callable, functions))
        _require("accept", self.accept, are_functions, "a function, or a dict of functions by output")
