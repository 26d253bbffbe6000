"""Pieces of a replay plan."""

import math

from .request import Json


class NoPlan(Exception):
    """Why a kernel cannot be replayed faithfully."""


def constant(dtype: str, value: float) -> Json:
    return {"dtype": dtype, "value": value if math.isfinite(value) else str(value)}
