"""Sends TileLang's launches through the watcher, and `@tilelang.autotune` through the choice."""

import dataclasses
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import tilelang
from kassay_adapter import Json
from kassay_adapter.patching import replaced
from tilelang.autotuner.tuner import AutoTuneImpl

from kassay.audit.configs import ConfigChoice
from kassay.audit.kernel import Kernel

if TYPE_CHECKING:
    from kassay.audit.launches import Watcher


def _kernel(compiled: Any) -> Kernel:
    func = compiled.prim_func
    names = [str(func.buffer_map[param].name if param in func.buffer_map else param.name) for param in func.params]
    returned = [names[index] for index in compiled.adapter.result_idx]
    passed = [name for name in names if name not in returned]
    identity = tilelang.tvm.ir.structural_hash(func)
    return Kernel(str(func.attrs["global_symbol"]), identity, passed, func.script, returned)


def _watched_call(watcher: "Watcher", original: Callable[..., Any]) -> Callable[..., Any]:
    def call(compiled: Any, /, *args: Any, **named: Any) -> Any:
        return watcher.launch(_kernel(compiled), lambda *a, **n: original(compiled, *a, **n), args, named)

    return call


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
    if watcher is not None:
        call = _watched_call(watcher, tilelang.JITKernel.__call__)
        stack.enter_context(replaced(tilelang.JITKernel, "__call__", call))
