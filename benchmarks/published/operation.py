"""One published operation, and the faults that are planted in its outputs."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

Tensor = Any
# Whether a library's own test would pass an output: given it, the true values, and the dtype's name.
Tolerance = Callable[[Tensor, Tensor, str], bool]

DTYPES = {"bf16": torch.bfloat16, "f16": torch.float16, "f32": torch.float32}


@dataclass(frozen=True)
class Operation:
    name: str
    kernel: Callable[..., Any]
    reference: Callable[..., Any]
    inputs: Mapping[str, Sequence[int]]  # their shapes
    gradients: str  # the inputs that get one, between spaces
    tolerance: Tolerance
    keys: dict[str, dict[str, Any]] = field(default_factory=dict)  # more keys for an input's entry in the suite
    dtypes: Sequence[str] = tuple(DTYPES)
    cost: int = 1  # roughly how long it takes, as a multiple of a plain one

    def with_gradients(self, function: Callable[..., Any], tensors: Sequence[Tensor]) -> list[Tensor]:
        """`tensors` are the inputs, and then a gradient for each output that is not a scalar."""
        inputs = {name: tensor.detach() for name, tensor in zip(self.inputs, tensors, strict=False)}
        leaves = [inputs[name].requires_grad_() for name in self.gradients.split()]
        # Some kernels write to their inputs, which autograd forbids for a leaf.
        result = function(*(tensor.clone() for tensor in inputs.values()))
        outputs = list(result) if isinstance(result, tuple) else [result]
        values = [output.detach().clone() for output in outputs]
        if not leaves:
            return values
        given = iter(tensors[len(inputs) :])
        seeds = [next(given).to(output.dtype) if output.dim() else None for output in outputs]
        return [*values, *torch.autograd.grad(outputs, leaves, seeds)]

    def run_kernel(self, tensors: Sequence[Tensor], dtype: Any, fault: str) -> list[Tensor]:
        return [planted(value.to(dtype), fault) for value in self.with_gradients(self.kernel, tensors)]


def faults_for(shape: Sequence[int]) -> list[str]:
    elements, columns = torch.Size(shape).numel(), shape[-1] if shape else 1
    return ["output", *(["row"] if elements > columns else []), *(["element"] if elements > 1 else [])]


def planted(tensor: Tensor, fault: str) -> Tensor:
    """The whole output or one row 2% too large, or 0.1% in f32; or one element zero."""
    if fault not in faults_for(tensor.shape):
        return tensor
    gain = 1.001 if tensor.dtype == torch.float32 else 1.02
    rows = tensor.reshape(-1, tensor.shape[-1] if tensor.dim() else 1).to(torch.float32, copy=True)
    row = len(rows) * 2 // 3
    if fault == "output":
        rows *= gain
    elif fault == "row":
        rows[row] *= gain
    else:
        rows[row, rows.shape[1] // 3] = 0
    return rows.reshape(tensor.shape).to(tensor.dtype)


def imported(module: str, name: str) -> Callable[..., Any]:
    """A library's function, imported when it is first called, so that the references need no GPU."""
    return lambda *args, **keywords: getattr(importlib.import_module(module), name)(*args, **keywords)


def allclose(**by_dtype: tuple[float, float]) -> Tolerance:
    """The atol and rtol of each dtype that a test has. Another dtype gets those of the last."""

    def passes(actual: Tensor, truth: Tensor, dtype: str) -> bool:
        atol, rtol = by_dtype.get(dtype, list(by_dtype.values())[-1])
        return bool(torch.allclose(actual.double(), truth.to(actual.dtype).double(), rtol=rtol, atol=atol))

    return passes


def error_ratio(limit: float, **by_dtype: float) -> Tolerance:
    """A limit on the root mean square of the errors, over that of the true values. A dtype may have its own."""

    def passes(actual: Tensor, truth: Tensor, dtype: str) -> bool:
        stored = truth.to(actual.dtype).double()
        return bool((actual.double() - stored).norm() < by_dtype.get(dtype, limit) * stored.norm())

    return passes
