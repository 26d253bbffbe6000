"""Adds up an output's runs where they are made, as Spread and Gains in C++ would. Only the sums leave the GPU."""

from __future__ import annotations

from typing import Any

import torch

Tensor = Any


class RunSums:
    def __init__(self, truth: Tensor, stored_dtype: Any, weights: Tensor | None) -> None:
        self._truth = truth
        self._stored_dtype = stored_dtype
        self._weights = weights
        self._centres = self._as_stored(truth)
        self._squares = torch.zeros_like(truth)
        self.squares_of_lines: Tensor = 0

    def _as_stored(self, values: Tensor) -> Tensor:
        return values.to(self._stored_dtype).double()

    def add(self, run: Tensor) -> None:
        errors = (run - self._truth).masked_fill_(run == self._truth, 0)  # an infinity may be right
        self._squares.addcmul_(errors, errors)
        if self._weights is not None:
            terms = (self._as_stored(run) - self._centres).nan_to_num_(0, 0, 0).mul_(self._weights)
            terms = terms.reshape(-1, terms.shape[-1] if terms.dim() else 1)
            rows = terms.sum(1)
            self.squares_of_lines += torch.cat([rows.sum(0, keepdim=True), rows, terms.sum(0)]).square()

    def squares(self) -> Tensor:
        """Infinite where a run was NaN, or another infinity than the truth."""
        return self._squares.nan_to_num(torch.inf, torch.inf).masked_fill_(self._truth.isnan(), 0)
