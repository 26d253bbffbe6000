"""The rules for rounding work on NumPy's arrays, and on a GPU on torch's tensors. Here is where the two differ."""

from __future__ import annotations

import math
import sys
from typing import Any

import numpy as np

Array = Any


def is_numpy(array: Array) -> bool:
    return isinstance(array, np.ndarray | np.generic)


def library_of(array: Array) -> Any:
    """For the functions that both have under one name."""
    return np if is_numpy(array) else sys.modules["torch"]


def as_result(array: Array) -> Array:
    """NumPy's arithmetic turns an array with no axes into a number."""
    return np.asarray(array) if is_numpy(array) else array


def is_float(array: Array) -> bool:
    return bool(array.dtype == library_of(array).float64)


def as_floats(array: Array) -> Array:
    return array.astype(np.float64) if is_numpy(array) else array.double()


def copy_of(array: Array) -> Array:
    return array.copy() if is_numpy(array) else array.clone()


def size_of(array: Array) -> int:
    return int(math.prod(array.shape))


def distinct_elements(array: Array) -> int:
    strides = array.strides if is_numpy(array) else array.stride()
    return int(math.prod(size for size, stride in zip(array.shape, strides, strict=True) if stride))


def _generator_for(tensor: Array, random: np.random.Generator) -> Any:
    return library_of(tensor).Generator(tensor.device).manual_seed(int(random.integers(1 << 62)))


def normal_like(array: Array, random: np.random.Generator, dtype: Any = np.float64) -> Array:
    """`dtype` is for NumPy, which draws f32 faster."""
    if is_numpy(array):
        return random.standard_normal(array.shape, dtype)
    return array.new_empty(array.shape).normal_(generator=_generator_for(array, random))


def uniform_like(array: Array, random: np.random.Generator) -> Array:
    """From -1 to 1."""
    if is_numpy(array):
        return random.uniform(-1, 1, array.shape)
    return array.new_empty(array.shape).uniform_(-1, 1, generator=_generator_for(array, random))
