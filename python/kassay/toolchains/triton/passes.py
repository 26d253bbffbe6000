"""Lists Triton's passes, watches them and leaves one out, in whatever compiles with Triton while a variant lasts."""

import importlib.util
import os
import re
import tempfile
from collections.abc import Callable
from types import ModuleType
from typing import Any

from kassay_adapter import Build
from kassay_adapter.installed import scratch_folder

from kassay.toolchains.alteration import end_watch, note_code

# Without one of these there is no code, or it may hang.
_NEEDED = re.compile(r"lower|allocat|convert_to|_to_(llvm|cf)|fence|membar|inliner|plan_cta|check|_encodings|^di_")


class _Stepper:
    """Stands in for a pass manager, and runs its passes one at a time to see which of them change the module."""

    def __init__(self, make_manager: Callable[[], Any], changed: dict[str, bool]) -> None:
        self._make_manager = make_manager
        self._changed = changed
        self.steps: list[tuple[str, Callable[[Any], None]]] = []

    def enable_debug(self) -> bool:
        return False

    def run(self, module: Any, *args: Any) -> None:
        text = str(module)
        for name, add_to in self.steps:
            manager = self._make_manager()
            add_to(manager)
            manager.run(module, *args)
            before, text = text, str(module)
            if not _NEEDED.search(name):
                self._changed[name] = self._changed.get(name, False) or text != before


class _Hooks:
    def __init__(self, build: Build) -> None:
        from triton._C.libtriton import ir, nvidia, passes
        from triton.backends.nvidia.compiler import CUDABackend
        from triton.runtime.jit import JITFunction

        self.build = build
        self._passes: list[str] = []
        self.changed: dict[str, bool] = {}
        ir.pass_manager = self._stepping(ir.pass_manager)
        self._wrap_passes(passes)
        self._wrap_passes(nvidia.passes)
        CUDABackend.make_cubin = self._noting_ptx(CUDABackend.make_cubin)
        JITFunction.run = self._forgetting_other_code(JITFunction.run)

    def _wrap_passes(self, module: ModuleType) -> None:
        for name, member in list(vars(module).items()):
            if isinstance(member, ModuleType):
                self._wrap_passes(member)
            elif name.startswith("add_"):
                setattr(module, name, self._altered(name.removeprefix("add_"), member))

    def _stepping(self, pass_manager: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def make_manager(context: Any) -> Any:
            if "watch" in self.build.kernel.alteration:
                return _Stepper(lambda: pass_manager(context), self.changed)
            return pass_manager(context)

        return make_manager

    def _altered(self, name: str, add: Callable[..., None]) -> Callable[..., None]:
        def add_as_altered(manager: Any, *args: Any, **named: Any) -> None:
            if isinstance(manager, _Stepper):
                manager.steps.append((name, lambda real: add(real, *args, **named)))
            elif _NEEDED.search(name):
                add(manager, *args, **named)
            elif name != self.build.kernel.alteration.get("skip"):
                self._passes.append(name)
                add(manager, *args, **named)

        return add_as_altered

    def _noting_ptx(self, make_cubin: Callable[..., Any]) -> Callable[..., Any]:
        def note_and_make(backend: Any, ptx: str, *args: Any) -> Any:
            passes, self._passes = self._passes, []
            end_watch(self.build, self.changed)
            note_code(self.build, ptx)
            if "trace" in self.build.kernel.alteration:
                self.build.keep("passes.txt", "\n".join(passes))
                self.build.keep("kernel.ptx", ptx)
                self.build.keep("ptxas.txt", _ptxas_version(backend))
            return make_cubin(backend, ptx, *args)

        return note_and_make

    def _forgetting_other_code(self, run: Callable[..., Any]) -> Callable[..., Any]:
        def run_as_altered(function: Any, *args: Any, **named: Any) -> Any:
            alteration = self.build.kernel.alteration
            if getattr(function, "kassay_alteration", {}) != alteration:
                function.kassay_alteration = alteration
                function.device_caches.clear()
            return run(function, *args, **named)

        return run_as_altered


def _ptxas_version(backend: Any) -> str:
    from triton.backends.nvidia import compiler

    takes_arch = compiler.get_ptxas_version.__wrapped__.__code__.co_argcount > 0
    return str(compiler.get_ptxas_version(*([backend.target.arch] if takes_arch else [])))


_installed: list[_Hooks] = []


def alter(build: Build) -> None:
    """Call as each variant starts. It does nothing until one asks for an alteration."""
    if not _installed and build.kernel.alteration and importlib.util.find_spec("triton"):
        _installed.append(_Hooks(build))
    for hooks in _installed:
        hooks.build = build
        hooks.changed = {}
        shared = scratch_folder("triton")
        os.environ["TRITON_CACHE_DIR"] = tempfile.mkdtemp(dir=shared) if build.kernel.alteration else shared
