"""Runs a program's host code on blank tensors, while the adapter turns each launch into a compile."""

from collections.abc import Callable, Sized
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from . import torch_compile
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
    def __init__(self, pose_as_cuda: bool, may_read: bool) -> None:
        super().__init__()
        self._may_read = may_read
        self.used_torch = False
        self._pose_as_cuda = pose_as_cuda

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        real = bool(args) and type(args[0]) is torch.Tensor  # not a tracer's stand-in
        if real and not self._may_read and getattr(func, "__name__", "") in _READS:
            raise ReadsValues
        if self._pose_as_cuda:
            if real and func == torch.Tensor.is_cuda.__get__:
                return True
            if str(kwargs.get("device")).startswith("cuda"):
                kwargs["device"] = "cpu"
        result = func(*args, **kwargs)
        results = result if isinstance(result, tuple | list) else [result]
        self.used_torch = self.used_torch or any(isinstance(item, torch.Tensor) for item in results)
        return result


def _call_blank(program: Callable[..., Any], build: Build, device: str, pose_as_cuda: bool, may_read: bool) -> bool:
    """Whether it used any operation of torch's. What torch.compile wraps is left for the launch to compile."""
    args = blank_args(build.passed, device, zeroed=may_read)
    posing = pose_as_cuda and device == "cpu" and build.kernel.target != "cpu"
    with torch_compile.eagerly(), _Blank(posing, may_read) as mode:
        program(*args)
    return bool(mode.used_torch)


def rehearse(
    program: Callable[..., Any], build: Build, device: str, pose_as_cuda: bool = False, launches: Sized | None = None
) -> bool:
    """Whether the program ran to its end. If not, and it is to be launched, it compiles the rest then.

    `launches` is where the adapter records each kernel that it compiles.
    """
    try:
        used_torch = _call_blank(program, build, device, pose_as_cuda, may_read=False)
    except Exception as error:
        if build.mode == "run" and isinstance(diagnose(error, "", "error"), ReadsValues):
            return False
        raise
    if launches is not None and len(launches) == 0:
        if not used_torch:
            raise Failure("error", "the function launched no kernel, not even one of torch's")
        build.note("the function launched no kernel of this toolchain, so the result says nothing of its compiler")
    return True


def walk_through(program: Callable[..., Any], build: Build, device: str) -> None:
    """As `rehearse`, but host code that reads values finds zeros: enough to see which kernels it launches."""
    _call_blank(program, build, device, pose_as_cuda=True, may_read=True)


def call_to_compile(program: Callable[..., Any], build: Build, compiler_frames: str) -> None:
    """Really calls the program, on zeros on the CPU. It may refuse those, so only a compiler's failure is raised."""
    try:
        program(*blank_args(build.passed, "cpu", zeroed=True))
    except Exception as error:
        if diagnose(error, "", "crash", compiler_frames).status != "crash":
            raise
        build.note(f"on inputs of zeros the function stopped early, with {type(error).__name__}")
