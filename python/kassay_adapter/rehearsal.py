"""Runs a program's host code on blank tensors, while the adapter turns each launch into a compile."""

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from .failure import Failure, diagnose
from .request import Build
from .tensors import blank_args

_READS = {"item", "tolist", "numpy", "nonzero", "unique", "equal", "allclose", "masked_select"}
_READS |= {"__bool__", "__int__", "__float__", "__index__"}


class ReadsValues(Failure):
    """Host code asked what is in a tensor. Anything that it compiled from then on would rest on a made-up answer."""

    def __init__(self) -> None:
        super().__init__("error", "the host code reads tensor values, so it can be compiled only by running it")


class _Blank(TorchFunctionMode):  # type: ignore[misc,unused-ignore]
    def __init__(self, pose_as_cuda: bool) -> None:
        super().__init__()
        self._pose_as_cuda = pose_as_cuda

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        real = bool(args) and type(args[0]) is torch.Tensor  # not a tracer's stand-in
        if real and getattr(func, "__name__", "") in _READS:
            raise ReadsValues
        if self._pose_as_cuda:
            if real and func == torch.Tensor.is_cuda.__get__:
                return True
            if str(kwargs.get("device")).startswith("cuda"):
                kwargs["device"] = "cpu"
        return func(*args, **kwargs)


def rehearse(program: Callable[..., Any], build: Build, device: str, pose_as_cuda: bool = False) -> bool:
    """Whether the program ran to its end. If not, and it is to be launched, it compiles the rest then."""
    args = blank_args(build.passed, device)
    try:
        with _Blank(pose_as_cuda and device == "cpu" and build.kernel.target != "cpu"):
            program(*args)
    except Exception as error:
        if build.mode == "run" and isinstance(diagnose(error, "", "error"), ReadsValues):
            return False
        raise
    return True
