"""Puts every TileLang compile, however the user's code asks for it, under the current variant's settings."""

import logging
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import tilelang
from kassay_adapter import limits
from kassay_adapter.failure import Failure, compiling
from kassay_adapter.request import Build, Json, Kernel
from tilelang import tvm

from kassay.toolchains.alteration import note_code
from kassay.toolchains.tilelang.passes import altered
from kassay.toolchains.tilelang.signature import blank_outputs, tir

PrimFunc = tir.PrimFunc
_DEVICE_FLAGS = "tl.device_compile_flags"
_SUFFIXES = {"cuda": "cu", "cpu": "cpp", "rocm": "hip", "metal": "metal", "ascend": "asc"}


def _target(kernel: Kernel) -> Any:
    if kernel.target == "cuda":
        # What TileLang detects by itself: the `a` variant from Hopper on.
        capability = limits.capability(kernel.arch)
        return tvm.target.Target({"kind": "cuda", "arch": f"sm_{capability}{'a' if capability >= 90 else ''}"})
    if kernel.target not in _SUFFIXES:
        raise Failure("error", f"TileLang has no target {kernel.target!r}")
    rocm = {"kind": "hip", "mcpu": limits.rocm_arch(kernel)}
    wanted = {"cpu": "c", "rocm": rocm}.get(kernel.target, kernel.target)
    try:
        return sys.modules["tilelang.jit.adapter.tvm_ffi"].determine_target(wanted, return_object=True)
    except (AssertionError, ValueError) as error:
        raise Failure("error", f"this TileLang has no target {kernel.target!r}") from error


def _as_list(value: Any) -> list[Any]:
    return [] if value is None else [value] if isinstance(value, str | int) else list(value)


class Deferred:
    """What `tilelang.compile` returns here. Factories keep their kernels, so one may serve several variants."""

    def __init__(self, compiler: "Compiler", func: Any, settings: Json) -> None:
        self._compiler = compiler
        self.func = func
        self.settings = settings
        self.out_idx = [int(index) % len(func.params) for index in _as_list(settings.get("out_idx"))]

    def __call__(self, *args: Any, **named: Any) -> Any:
        return self._compiler.call(self, args, named)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "jit_impl":
            raise AttributeError(name)
        return getattr(self._compiler.compile(self), name)


class Compiler:
    build: Build
    target: Any

    def __init__(self) -> None:
        # Both tilelang.compile and @tilelang.jit end in this function, with their settings merged.
        jit: Any = sys.modules["tilelang.jit"]
        self._compile = jit.cached
        jit.cached = lambda func, **settings: Deferred(self, func, settings)
        logging.getLogger("tilelang.cache").setLevel(logging.ERROR)  # it warns that the cache is off
        self._kernels: dict[Deferred, Any] = {}
        self._launched: list[Deferred] | None = None

    def start(self, build: Build) -> None:
        self.build = build
        self.target = _target(build.kernel)
        self._kernels.clear()

    def pass_configs(self, kernel: Deferred) -> Json:
        own = kernel.settings.get("pass_configs") or {}
        configs = {str(getattr(key, "value", key)): value for key, value in own.items()}
        for key, value in self.build.kernel.options.items():
            # `TL_DISABLE_TMA_LOWER` and `tl.disable_tma_lower` are the same key.
            configs[getattr(tilelang.PassConfigKey, key).value if key.isupper() else key] = value
        if unknown := set(self.build.kernel.options) - set(tilelang.PassConfigKey.__members__) - _known_configs():
            raise Failure("error", f"this TileLang has no pass config {min(unknown)!r}")
        if switch := self.build.kernel.alteration.get("config"):
            if switch not in _known_configs():
                raise Failure("unsupported", f"this TileLang has no pass config {switch!r}")
            configs[switch] = True
        return configs

    def flags(self, kernel: Deferred) -> list[str]:
        return [*map(str, _as_list(kernel.settings.get("compile_flags"))), *self.build.kernel.flags]

    def lower(self, kernel: Deferred, compile_device: bool = False) -> Any:
        """Generates the device source, and leaves the host side as IR."""
        configs = self.pass_configs(kernel)
        if flags := self.flags(kernel):
            configs[_DEVICE_FLAGS] = [*_as_list(configs.get(_DEVICE_FLAGS)), *flags]
        with self._judged(kernel), tvm.transform.PassContext(opt_level=3, config=configs), self.target:
            artifact = tilelang.lower(kernel.func, target=self.target, enable_device_compile=compile_device)
        self._accept(artifact)
        return artifact

    def compile(self, kernel: Deferred) -> Any:
        """The kernel as TileLang's runtime would launch it; None for a target whose SDK that would need."""
        if kernel not in self._kernels:
            if self.build.kernel.target in ("cuda", "cpu"):
                self._kernels[kernel] = self._compile_for_runtime(kernel)
            else:
                self.lower(kernel)
                self._kernels[kernel] = None
        return self._kernels[kernel]

    def _compile_for_runtime(self, kernel: Deferred) -> Any:
        ours = {"pass_configs": self.pass_configs(kernel), "compile_flags": self.flags(kernel) or None}
        with self._judged(kernel):
            compiled = self._compile(func=kernel.func, **{**kernel.settings, **ours, "target": self.target})
            self._accept(compiled.artifact)
            if self.build.mode != "run" and compiled.artifact.rt_mod is not None:
                tvm.runtime.Executable(compiled.artifact.rt_mod).jit()  # the host code, which a launch would build
        return compiled

    def _accept(self, artifact: Any) -> None:
        self._keep_source(artifact.kernel_source)
        note_code(self.build, artifact.kernel_source)
        for function in artifact.device_mod.functions.values():
            extents = function.attrs.get("thread_extent") or {}
            threads = math.prod(int(extent) for axis, extent in extents.items() if "threadIdx" in str(axis))
            limits.require_fit(self.build.kernel, int(function.attrs.get("dyn_shared_memory_buf") or 0), threads)

    def _keep_source(self, source: str) -> None:
        self.build.keep(f"kernel.{_SUFFIXES[self.build.kernel.target]}", source)

    @contextmanager
    def _judged(self, kernel: Deferred) -> Iterator[None]:
        with compiling(), altered(self.build):
            try:
                yield
            except Exception as error:
                source, rejected, _ = str(error).partition("\nCompilation error:")
                if rejected:
                    self._keep_source(source)
                self.build.keep("kernel.tir", kernel.func.script())
                raise

    @contextmanager
    def compile_only(self) -> Iterator[list[Deferred]]:
        """Within this block, calling a kernel compiles it and launches nothing. Yields the kernels called."""
        self._launched = []
        try:
            yield self._launched
        finally:
            self._launched = None

    def call(self, kernel: Deferred, args: tuple[Any, ...], named: Json) -> Any:
        compiled = self.compile(kernel)
        if self._launched is None:
            return compiled(*args, **named)
        self._launched.append(kernel)
        return blank_outputs(kernel.func, kernel.out_idx, args)


def _known_configs() -> set[str]:
    return {*map(str, tvm.transform.PassContext.list_configs()), *(key.value for key in tilelang.PassConfigKey)}
