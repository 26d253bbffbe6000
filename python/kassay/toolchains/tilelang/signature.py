"""Matches a suite's args to the parameters of a T.prim_func."""

from dataclasses import dataclass, field
from typing import Any

import torch
from kassay_adapter.dtypes import DTYPES, DTYPES_BY_NAME
from kassay_adapter.failure import Failure
from kassay_adapter.request import Arg, dense_strides
from tilelang import tvm

tir = tvm.tirx if hasattr(tvm, "tirx") else tvm.tir
_OTHER_NAMES = {"float8_e4m3": "float8_e4m3fn"}


@dataclass
class Binding:
    args: list[Arg | None]  # for each parameter; None for a returned output that the suite leaves out
    symbols: dict[str, int] = field(default_factory=dict)  # dynamic sizes and strides
    unchecked: list[str] = field(default_factory=list)  # args that only TileLang's runtime can vouch for


def _dtype_name(buffer: Any) -> str:
    return _OTHER_NAMES.get(str(buffer.dtype), str(buffer.dtype))


def _fits(declared: Any, actual: int, arg: Arg, binding: Binding) -> bool:
    if isinstance(declared, tir.Var):
        return binding.symbols.setdefault(declared.name, actual) == actual
    if isinstance(declared, int | tir.IntImm):
        return int(declared) == actual
    binding.unchecked.append(arg.name)
    return True


def _check_buffer(buffer: Any, arg: Arg, binding: Binding) -> None:
    if _dtype_name(buffer) not in DTYPES_BY_NAME or (not arg.is_tensor and arg.value is None):
        binding.unchecked.append(arg.name)  # packed, such as int4, or absent
        return
    strides = list(buffer.strides) or dense_strides(arg.shape)
    fits = (
        arg.is_tensor
        and _dtype_name(buffer) == DTYPES[arg.dtype].name
        and len(buffer.shape) == len(arg.shape)
        and all(_fits(*sizes, arg, binding) for sizes in zip(buffer.shape, arg.shape, strict=True))
        and all(
            _fits(declared, stride, arg, binding) or size == 1
            for declared, stride, size in zip(strides, arg.strides, arg.shape, strict=True)
        )
    )
    if not fits:
        have = f"{DTYPES[arg.dtype].name} {list(arg.shape)} with strides {list(arg.strides)}"
        want = f"{buffer.dtype} {list(buffer.shape)} with strides {list(strides)}"
        raise Failure("error", f"`{arg.name}` is {have}, and the kernel's `{buffer.name}` is {want}")


def bind(func: Any, out_idx: list[int], args: list[Arg]) -> Binding:
    """Checks what TileLang's runtime would, since a replay has nothing else to check it."""
    passed = [arg for arg in args if arg.returned is None]
    returned = {arg.returned: arg for arg in args if arg.returned is not None}
    if len(passed) != len(func.params) - len(out_idx) or any(index >= len(out_idx) for index in returned):
        raise Failure(
            "error",
            f"the kernel takes {len(func.params) - len(out_idx)} args and returns {len(out_idx)}, "
            f"and the suite passes {len(passed)} and marks {len(returned)} as `returned`",
        )
    inputs = iter(passed)
    positions = range(len(func.params))
    binding = Binding([returned.get(out_idx.index(at)) if at in out_idx else next(inputs) for at in positions])
    for param, arg in zip(func.params, binding.args, strict=True):
        if arg is not None and param in func.buffer_map:
            _check_buffer(func.buffer_map[param], arg, binding)
        elif arg is not None and isinstance(arg.value, int) and not _fits(param, arg.value, arg, binding):
            raise Failure("error", f"`{arg.name}` is {arg.value}, which the tensors' sizes contradict")
    return binding


def blank_outputs(func: Any, out_idx: list[int], inputs: tuple[Any, ...]) -> Any:
    """What a launch would return, but full of zeros."""
    params = [param for position, param in enumerate(func.params) if position not in out_idx]
    if len(inputs) != len(params):
        raise Failure("error", f"the kernel takes {len(params)} args, and is called with {len(inputs)}")
    symbols = {}
    for param, value in zip(params, inputs, strict=True):
        if param in func.buffer_map and value is not None:
            sizes = zip(func.buffer_map[param].shape, value.shape, strict=False)
            symbols.update({size: tir.const(n, size.dtype) for size, n in sizes if isinstance(size, tir.Var)})
        elif isinstance(value, int):
            symbols[param] = tir.const(value, param.dtype)
    device = next((value.device for value in inputs if isinstance(value, torch.Tensor)), "cpu")
    outputs = []
    for buffer in (func.buffer_map[func.params[position]] for position in out_idx):
        shape = [tvm.arith.Analyzer().simplify(tir.stmt_functor.substitute(size, symbols)) for size in buffer.shape]
        outputs.append(torch.zeros([*map(int, shape)], dtype=getattr(torch, _dtype_name(buffer)), device=device))
    return outputs[0] if len(outputs) == 1 else outputs
