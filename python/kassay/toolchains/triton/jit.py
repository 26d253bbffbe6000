"""Stops Triton's own JIT just short of each launch, so that what is compiled is what the user would get."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kassay_adapter import limits
from kassay_adapter.failure import Failure
from kassay_adapter.patching import replaced
from kassay_adapter.reads import reads
from kassay_adapter.request import Build, Kernel
from triton.backends.compiler import BaseBackend, GPUTarget
from triton.runtime import cache
from triton.runtime.driver import driver
from triton.runtime.jit import JITFunction

_READABLE = ("ptx", "amdgcn", "ttgir", "ttir")


@dataclass
class Launch:
    """A launch that did not happen."""

    function: Any
    compiled: Any
    values: dict[str, Any]  # by parameter name


class _NeedsGpu(Failure, AttributeError):
    pass


class _AbsentGpu:
    """As much of a driver as the JIT asks for before it launches."""

    def __init__(self, kernel: Kernel) -> None:
        if kernel.target == "cuda":
            self._target = GPUTarget("cuda", limits.capability(kernel.arch), 32)
        elif kernel.target == "rocm":
            arch = limits.rocm_arch(kernel)
            self._target = GPUTarget("hip", arch, 64 if arch.startswith("gfx9") else 32)
        else:
            raise Failure("error", f"Triton has no target {kernel.target!r}")

    def get_current_target(self) -> Any:
        return self._target

    def get_current_device(self) -> str:
        return str(self._target)  # the JIT keeps its kernels by device

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_benchmarker(self) -> None:
        """Older autotuners ask for this as soon as they are made."""

    def __getattr__(self, name: str) -> Any:
        raise _NeedsGpu("error", f"the host code needs a GPU: it asks Triton's driver for `{name}`")


def _compiler_key() -> str:
    """Goes into the key of each kernel in Triton's cache, wherever the user's code may move that.

    Triton would hash itself, which costs each worker about a second; these folders are this revision's alone.
    The user's files count too, since Triton does not follow every constant that a kernel takes from another module.
    """
    return (os.environ.get("KASSAY_KERNELS") or os.environ["KASSAY_SCRATCH"]) + reads.fingerprint()


def prepare() -> None:
    """Call once, before the first compile."""
    if os.environ.get("TRITON_INTERPRET", "0") not in ("", "0"):
        raise Failure("error", "TRITON_INTERPRET is set, which would leave the compiler out of the test")
    for module in (cache, sys.modules["triton.compiler.compiler"]):
        if hasattr(module, "triton_key"):
            module.triton_key = _compiler_key  # type: ignore[union-attr,unused-ignore]


class _NoTorch:
    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "torch":
            raise ModuleNotFoundError(name)


def do_without_torch() -> None:
    """In some releases the first specialisation imports torch if it can, only to recognise its tensors sooner."""
    specialize = getattr(sys.modules["triton.runtime.jit"], "native_specialize_impl", None)
    if specialize is not None and "torch" not in sys.modules:
        with replaced(sys, "meta_path", [_NoTorch, *sys.meta_path]):
            specialize(BaseBackend, 2, False, True, True)


@contextmanager
def driver_for(build: Build) -> Iterator[None]:
    if build.mode == "run":
        yield
        return
    driver.set_active(_AbsentGpu(build.kernel))
    try:
        yield
    finally:
        # reset_active() would look for a GPU at once.
        if hasattr(driver, "_active"):
            driver._active = None
        else:
            driver.reset_active()


def _keep_code(build: Build, name: str, stages: Any) -> None:
    for stage in _READABLE:
        if stage in stages:
            build.keep(f"{name[:100]}.{stage}", stages[stage])


@contextmanager
def _keeping_unfinished_code(build: Build, name: str) -> Iterator[None]:
    """Keeps the stages that a failed compile got through, which it leaves only in its cache."""
    written: list[Path] = []
    put = cache.FileCacheManager.put

    def noting_put(*args: Any, **kwargs: Any) -> Any:
        written.append(Path(put(*args, **kwargs)))
        return str(written[-1])

    try:
        with replaced(cache.FileCacheManager, "put", noting_put):
            yield
    except Exception:
        _keep_code(build, name, {path.suffix[1:]: path.read_text() for path in written if path.suffix[1:] in _READABLE})
        raise


@contextmanager
def compile_only(build: Build) -> Iterator[list[Launch]]:
    """Within this block a Triton launch compiles, is held against the target's limits, and is noted."""
    launches: list[Launch] = []
    run = JITFunction.run

    def compile_instead(function: Any, *args: Any, grid: Any, warmup: bool, **named: Any) -> Any:
        with _keeping_unfinished_code(build, function.__name__):
            compiled = run(function, *args, grid=grid, warmup=True, **named)
        if all(compiled is not launch.compiled for launch in launches):
            _keep_code(build, function.__name__, compiled.asm)
        metadata = compiled.metadata
        threads = metadata.num_warps * metadata.target.warp_size
        limits.require_fit(build.kernel, metadata.shared, threads, getattr(metadata, "tmem_size", None) or 0)
        if build.mode == "run":
            compiled._init_handles()  # loads it, which is when too many registers come to light
        defaults = {param.name: param.default for param in function.params if param.has_default}
        values = {**defaults, **dict(zip(function.arg_names, args, strict=False)), **named}
        launches.append(Launch(function, compiled, values))
        return compiled

    with driver_for(build), replaced(JITFunction, "run", compile_instead):
        yield launches
