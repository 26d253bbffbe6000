"""A tensor with no memory and no torch behind it: all that Triton's JIT and most heuristics look at."""

import math
from dataclasses import dataclass
from typing import Any

from .dtypes import DTYPES
from .request import Arg, dense_strides

_IMAGE_ADDRESS = 1 << 32  # any aligned address but null


@dataclass(frozen=True)
class StandIn:
    arg: Arg
    dtype: Any
    is_cuda = True

    @property
    def shape(self) -> tuple[int, ...]:
        return self.arg.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def dim(self) -> int:
        return self.ndim

    def size(self, axis: int | None = None) -> Any:
        return self.shape if axis is None else self.shape[axis]

    def stride(self, axis: int | None = None) -> Any:
        return self.arg.strides if axis is None else self.arg.strides[axis]

    def numel(self) -> int:
        return math.prod(self.shape)

    def element_size(self) -> int:
        return DTYPES[self.arg.dtype].size

    def is_contiguous(self) -> bool:
        axes = zip(self.shape, self.arg.strides, dense_strides(self.shape), strict=True)
        return all(size == 1 or stride == dense for size, stride, dense in axes)

    def data_ptr(self) -> int:
        return _IMAGE_ADDRESS + self.arg.span.start

    def ptr_range(self) -> int:
        return len(self.arg.span)
