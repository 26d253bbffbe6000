"""Sends Triton's launches, compiled or interpreted, through the watcher, and its autotuners through the choice."""

import inspect
import sys
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from kassay_adapter.patching import replaced
from triton.compiler import CompiledKernel
from triton.runtime.autotuner import Autotuner
from triton.runtime.jit import JITFunction

from kassay.audit.configs import ConfigChoice
from kassay.audit.kernel import Kernel
from kassay.toolchains.triton import tuning

if TYPE_CHECKING:
    from kassay.audit.launches import Watcher


_current = SimpleNamespace(watcher=None)  # a wrapper may keep a runner from one run to the next


def _kernel(function: Any) -> Kernel:
    code = function.fn.__code__
    return Kernel(function.fn.__name__, code, function.arg_names, lambda: inspect.getsource(code))


def _is_passed_over(error: Exception) -> bool:
    # In the interpreter, tl.static_assert is a plain assertion.
    frames = traceback.walk_tb((error.__cause__ or error).__traceback__)
    ruled_out = any("static_assert" in frame.f_code.co_name for frame, _ in frames)
    return ruled_out or tuning.is_passed_over(error) or type(error).__name__ == "PTXASError"


def _tuned_run(choice: ConfigChoice) -> Callable[..., Any]:
    def run(tuner: Any, /, *args: Any, **named: Any) -> Any:
        def use(config: Any) -> Any:
            tuner.best_config = config  # wrappers read it
            return tuning.run_config(tuner, config, args, named, hooks=True)

        return choice.run(tuner.base_fn.__name__, tuning.candidate_configs(tuner, args, named), use, _is_passed_over)

    return run


def _watched_run(watcher: "Watcher", original: Callable[..., Any]) -> Callable[..., Any]:
    def run(function: Any, /, *args: Any, **named: Any) -> Any:
        if named.get("warmup"):
            return original(function, *args, **named)
        return watcher.launch(_kernel(function), partial(original, function), args, named)

    return run


def _watched_runner(original: Callable[..., Any]) -> Callable[..., Any]:
    """For a kernel that was compiled by `warmup`, and is launched without the JIT."""

    def make_runner(compiled: Any, grid: Any) -> Callable[..., Any]:
        launch = original(compiled, grid)

        def runner(*args: Any, **named: Any) -> Any:
            if _current.watcher is None or not hasattr(compiled.src, "fn"):
                return launch(*args, **named)
            return _current.watcher.launch(_kernel(compiled.src.fn), launch, args, named)

        return runner

    return make_runner


def install(watcher: "Watcher | None", choice: ConfigChoice, stack: ExitStack) -> None:
    stack.enter_context(replaced(Autotuner, "run", _tuned_run(choice)))
    if watcher is None:
        return
    stack.enter_context(replaced(_current, "watcher", watcher))
    stack.enter_context(replaced(JITFunction, "run", _watched_run(watcher, JITFunction.run)))
    stack.enter_context(replaced(CompiledKernel, "__getitem__", _watched_runner(CompiledKernel.__getitem__)))
    if interpreter := sys.modules.get("triton.runtime.interpreter"):
        interpreted = interpreter.InterpretedFunction
        stack.enter_context(replaced(interpreted, "run", _watched_run(watcher, interpreted.run)))
