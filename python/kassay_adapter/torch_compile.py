"""Keeps what `torch.compile` wraps running compiled under test. It has several ways to fall back to eager in silence.

Importing torch._dynamo takes seconds, so nothing here does: a program that compiles has imported it by itself.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

_SWITCHES = ("TORCHDYNAMO_DISABLE", "TORCH_COMPILE_DISABLE", "TORCHDYNAMO_SUPPRESS_ERRORS")
_COMPILES_UNDER_MODES = hasattr(TorchDispatchMode, "ignore_compile_internals")


def _in_use() -> bool:
    return "torch._dynamo" in sys.modules


def forget_compiled_code() -> None:
    """Each variant starts anew. Otherwise sizes turn dynamic at the second, and the ninth runs eagerly."""
    if _in_use():
        torch.compiler.reset()


def reason_to_run_eagerly() -> str | None:
    """A variable of the environment under which compiled code may not run compiled."""
    if not _in_use():
        return None
    return next((name for name in _SWITCHES if os.environ.get(name, "0") not in ("", "0")), None)


@contextmanager
def eagerly() -> Iterator[None]:
    if _in_use() and hasattr(torch.compiler, "set_stance"):
        with torch.compiler.set_stance("force_eager"):
            yield
    else:
        yield


def allows_dispatch_modes() -> bool:
    """In older releases, any dispatch mode turns compiling off."""
    return _COMPILES_UNDER_MODES or not _in_use()


def never_compile(function: Callable[..., Any]) -> None:
    """As `torch.compiler.disable`, but in place."""
    if _COMPILES_UNDER_MODES:
        frames: Any = torch._C._dynamo.eval_frame
        skip = frames._FrameAction.SKIP
        frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))


def _empty_strided(device: str, size: Any, stride: Any, dtype: Any) -> Any:
    return torch.empty_strided(size, stride, dtype=dtype, device=device)


def show_allocations_to_dispatch_modes() -> None:
    """Inductor's generated code allocates by a short cut, which it looks up when it is loaded."""
    for device in ("cpu", "cuda"):
        setattr(torch._C._dynamo.guards, f"_empty_strided_{device}", partial(_empty_strided, device))


def is_preparing_cuda_graph(launch_stream: Any) -> bool:
    """A graph's memory is a pool of its own, which inductor also fills and audits in a run on a side stream."""
    if torch.cuda.is_current_stream_capturing():
        return True
    return "torch._inductor.cudagraph_trees" in sys.modules and torch.cuda.current_stream() != launch_stream
