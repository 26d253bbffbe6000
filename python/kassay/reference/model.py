"""What a correct kernel may do, and what is known of each value that a reference computes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from kassay_adapter import Json

from kassay.reference.arrays import Array
from kassay.reference.formats import BY_NAME, Format


class Kind(Enum):
    """The operations of torch and NumPy, by how they round."""

    MOVE = auto()  # copies or selects, and never rounds
    ADD = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    FUNCTION = auto()  # of each element
    EXPONENTIAL = auto()
    NEAR_ONE = auto()  # a function that kernels often work out as a difference from 1, such as log1p
    TANH = auto()  # the same, and the hardware has a rough one
    RECOMPUTED = auto()  # of a softmax, its operand, and its operand worked out again
    SUM = auto()
    SCATTER = auto()  # a sum that is added up in its output, as by atomics
    WEIGHTED_SUM = auto()  # of terms that constants scale, as in pooling
    PRODUCT = auto()  # a sum of products
    CONVOLUTION = auto()  # one that libraries have many ways to regroup
    UNKNOWN = auto()  # a Fourier transform, a solver
    RESAMPLE = auto()  # the same, with weights that come from rounded coordinates
    CLAMP = auto()
    STEP = auto()  # floor, or a cast to integers or to fp8
    COMPARE = auto()
    EQUAL = auto()
    ORDER = auto()  # gives indices


@dataclass(frozen=True)
class Model:
    working: Format
    accumulate: Format
    matrix_accumulate: Format
    multiply: Format | None
    intermediate: Format | None
    narrows_everything: bool  # and not only what comes from inputs that are as narrow as `intermediate`
    approximate: bool
    fast: bool
    tensor_cores: bool

    @staticmethod
    def parse(fields: Json) -> Model:
        parsed: Json = {key: Format(**value) if isinstance(value, dict) else value for key, value in fields.items()}
        return Model(**parsed)

    @property
    def arithmetic(self) -> Format:
        """Two digits short: a kernel may spell one operation as several, and library functions err by a few ulps."""
        return self.working.with_digits(self.working.digits - 2)

    def origin_of_input(self, dtype: str) -> Origin:
        narrow = self.intermediate and dtype in BY_NAME and BY_NAME[dtype].digits <= self.intermediate.digits
        return Origin(from_narrow=bool(narrow), from_floats=dtype in BY_NAME or dtype == "f64")


@dataclass(frozen=True)
class Origin:
    """Where the values in an array came from. The default is a constant."""

    exact: bool = True  # nothing rounded on the way
    from_floats: bool = False  # it depends on a float input
    from_narrow: bool = False  # and on one as narrow as the model's `intermediate`
    narrowed: int = 0  # the fewest digits that anything on the way was narrowed to, if it was
    summed: bool = False  # it is a sum, or a multiple of one
    of_products: bool = False  # and that sum is a matrix product
    stepped: bool = False  # it went through a Kind.STEP
    exponential: bool = False  # it is the result of one
    decayed: bool = False  # it has been multiplied by one
    additions: int = 0  # how many in a row made it
    carried: int = 0  # the same, with multiplications allowed between them, as in a recurrence
    cast: Format | None = None  # the reference cast it to this
    maker: Any = None  # the operation that computed it

    @staticmethod
    def merged(origins: Sequence[Origin]) -> Origin:
        if len(origins) == 1:
            return origins[0]
        casts = [origin.cast for origin in origins if origin.cast]
        return Origin(
            exact=all(origin.exact for origin in origins),
            from_floats=any(origin.from_floats for origin in origins),
            from_narrow=any(origin.from_narrow for origin in origins),
            narrowed=min((origin.narrowed for origin in origins if origin.narrowed), default=0),
            summed=any(origin.summed for origin in origins),
            of_products=any(origin.of_products for origin in origins),
            stepped=any(origin.stepped for origin in origins),
            exponential=any(origin.exponential for origin in origins),
            decayed=any(origin.decayed for origin in origins),
            additions=max((origin.additions for origin in origins), default=0),
            carried=max((origin.carried for origin in origins), default=0),
            cast=min(casts, key=lambda cast: cast.digits, default=None),
            maker=origins[-1].maker if origins else None,  # of an assignment, that is what was assigned
        )


# From the inputs by name, as tensors or as arrays, to the outputs in order.
CallReference = Callable[[Any], list[Any]]
Inputs = dict[str, tuple[Array, Origin]]
