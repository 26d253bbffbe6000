"""Sends TileLang's launches through the watcher, and `@tilelang.autotune` through the choice."""

import dataclasses
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

import tilelang
from kassay_adapter import Json
from kassay_adapter.patching import replaced
from tilelang.autotuner.tuner import AutoTuneImpl, AutoTuner
from tilelang.jit.adapter import BaseKernelAdapter

from kassay.audit.configs import ConfigChoice
from kassay.audit.kernel import Kernel

if TYPE_CHECKING:
    from kassay.audit.launches import Watcher


def _kernel(compiled: Any) -> Kernel:
    """`compiled` is a JITKernel, or its adapter, which is what a profiler calls."""
    func = compiled.prim_func
    names = [str(func.buffer_map[param].name if param in func.buffer_map else param.name) for param in func.params]
    returned = [names[index] for index in getattr(compiled, "adapter", compiled).result_idx]
    passed = [name for name in names if name not in returned]
    identity = tilelang.tvm.ir.structural_hash(func)
    return Kernel(str(func.attrs["global_symbol"]), identity, passed, func.script, returned)


class _Launches:
    def __init__(self, watcher: "Watcher") -> None:
        self._watcher = watcher
        self._searching = False

    def watched(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def call(compiled: Any, /, *args: Any, **named: Any) -> Any:
            if self._searching:
                return original(compiled, *args, **named)
            return self._watcher.launch(_kernel(compiled), partial(original, compiled), args, named)

        return call

    def unwatched(self, search: Callable[..., Any]) -> Callable[..., Any]:
        """The trial launches of an autotuner that was left to search are not the test's."""

        def run(*args: Any, **named: Any) -> Any:
            with replaced(self, "_searching", True):
                return search(*args, **named)

        return run


class _DoesNotCompile(Exception):
    """TileLang's search drops such a config, whatever the error."""


def _is_passed_over(error: Exception) -> bool:
    return isinstance(error, _DoesNotCompile) or "dynamic shared memory" in str(error)


def _call_with(tuner: Any, config: Json, args: tuple[Any, ...], named: Json) -> Any:
    function = tuner.jit_impl
    named = {**config, **named}
    wants_kernel = named.pop("__return_kernel", False)
    if pass_configs := named.pop("pass_configs", None):
        function = dataclasses.replace(function, pass_configs={**(function.pass_configs or {}), **pass_configs})
    try:
        kernel = function.compile(*args, **named)
    except Exception as error:
        raise _DoesNotCompile(str(error)) from error
    return kernel if wants_kernel or function.mode == "lazy" else function(*args, **named)


def _tuned_call(choice: ConfigChoice, original: Callable[..., Any]) -> Callable[..., Any]:
    def call(tuner: Any, /, *args: Any, **named: Any) -> Any:
        if not tuner.skip_check and (tuner.ref_prog or tuner.manual_check_prog):
            return original(tuner, *args, **named)  # its search drops the configs that are wrong
        own = {key: value for key, value in named.items() if key != "__return_kernel"}
        configs = tuner.configs(*args, **own) if callable(tuner.configs) else tuner.configs
        given = tuner.jit_impl.signature.bind_partial(*args, **own).arguments
        if not configs or any(key in given for key in configs[0]):
            return original(tuner, *args, **named)  # the caller has chosen
        kernel = tuner.jit_impl.func.__name__
        by_name = {_config_name(kernel, config): config for config in configs}
        return choice.run(kernel, by_name, lambda config: _call_with(tuner, config, args, named), _is_passed_over)

    return call


def _config_name(kernel: str, config: Json) -> str:
    return ":".join([kernel, *(f"{key}={value}" for key, value in config.items())])


def install(watcher: "Watcher | None", choice: ConfigChoice, stack: ExitStack) -> None:
    stack.enter_context(replaced(AutoTuneImpl, "__call__", _tuned_call(choice, AutoTuneImpl.__call__)))
    if watcher is None:
        return
    launches = _Launches(watcher)
    stack.enter_context(replaced(AutoTuner, "run", launches.unwatched(AutoTuner.run)))
    for owner in (tilelang.JITKernel, BaseKernelAdapter):
        stack.enter_context(replaced(owner, "__call__", launches.watched(owner.__call__)))
