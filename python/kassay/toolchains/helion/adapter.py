"""kassay's worker for Helion. It never autotunes: a variant is one config."""

import importlib.util
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from kassay_adapter import Build, Failure, Json, caches, compiling, forking, installed, limits, serve, sources
from kassay_adapter.dtypes import Dtype
from kassay_adapter.patching import replaced
from kassay_adapter.torch_adapter import Program, TorchAdapter

from kassay.toolchains.triton import COMPILER_FRAMES, passes

_MULTIPROCESSORS = 132  # an H100's; a persistent kernel is compiled for some number


@contextmanager
def _assuming_gpu(build: Build) -> Iterator[None]:
    """Answers the questions that Helion would put to the device, where there is none."""
    import helion._compat
    import helion.runtime
    from triton.backends.compiler import GPUTarget
    from triton.backends.nvidia.compiler import min_dot_size

    with ExitStack() as stack:
        if build.mode != "run":
            capability = limits.capability(build.kernel.arch)

            def least_product(_device: object, *dtypes: object) -> Any:
                return min_dot_size(GPUTarget("cuda", capability, 32))(*map(helion._compat.torch_dtype_to_tl, dtypes))

            stack.enter_context(replaced(helion._compat, "_min_dot_size", least_product))
            stack.enter_context(replaced(helion.runtime, "get_num_sm", lambda *_, **__: _MULTIPROCESSORS))
            stack.enter_context(replaced(helion._compat, "_supports_tensor_descriptor", lambda: capability >= 90))
            if importlib.util.find_spec("helion._hardware"):  # older releases do not ask
                hardware = importlib.import_module("helion._hardware")
                described = hardware.HardwareInfo("cuda", build.kernel.arch, "", f"sm{capability}")
                stack.enter_context(replaced(hardware, "get_hardware_info", lambda *_, **__: described))
        yield


@contextmanager
def _keeping_generated_code(build: Build) -> Iterator[None]:
    from torch._inductor.codecache import PyCodeCache

    load = PyCodeCache.load

    def keep_and_load(source: str, *args: Any, **named: Any) -> Any:
        build.keep("generated.py", source)
        return load(source, *args, **named)

    with replaced(PyCodeCache, "load", keep_and_load):
        yield


class HelionAdapter(TorchAdapter):
    compiler_frames = rf"{COMPILER_FRAMES}|helion/runtime/kernel\.py:(bind|compile_config)$"

    def __init__(self) -> None:
        self._bound: tuple[object, Any] = None, None

    def hello(self) -> Json:
        helion, triton, torch = map(installed.required_folder, ("helion", "triton", "torch"))
        of_torch = [torch / "_inductor", torch / "version.py"]
        return {
            "version": installed.version("helion"),
            "versions": installed.versions("torch", "triton"),
            "contents": installed.existing(helion, triton, *of_torch, *installed.triton_overrides()),
            "environment": ["HELION_", "TORCHINDUCTOR_", *installed.TRITON_ENVIRONMENT],
            "fork": True,
            "keeps_kernels": True,
            "targets": {"cuda": "run"},
        }

    def load(self, mode: str) -> None:
        if os.environ.get("HELION_INTERPRET", "0") not in ("", "0"):
            raise Failure("error", "HELION_INTERPRET is set, which would leave the compiler out of the test")
        caches.isolate()
        forking.leave_driver_unstarted()
        # For kernels that a wrapper calls with no config. The second name is that of releases before 0.2.
        os.environ.update(HELION_AUTOTUNE_EFFORT="none", HELION_USE_DEFAULT_CONFIG="1")
        import helion  # noqa: F401
        from kassay_adapter import launching, rehearsal  # noqa: F401

        from kassay.toolchains.triton import jit as triton_jit

        triton_jit.prepare()

    def spell(self, dtype: Dtype) -> object:
        import torch

        return getattr(torch, dtype.name)

    def compile(self, build: Build) -> Json:
        from kassay_adapter.rehearsal import rehearse

        from kassay.toolchains.helion.carrying import carry
        from kassay.toolchains.triton import jit as triton_jit

        kernel = build.kernel
        if kernel.flags or (kernel.call and kernel.options):
            raise Failure("error", "Helion takes no `flags`, and `options` cannot reach a kernel that `call` launches")
        if kernel.target != "cuda":
            raise Failure("error", f"Helion has no target {kernel.target!r}")
        device = self.device(build)
        passes.alter(build)
        if "carry" in kernel.alteration:
            with _assuming_gpu(build):
                carry(self.wrapper(build) if kernel.call else self._configured(build, device), build, device)
            return {}
        with _assuming_gpu(build), _keeping_generated_code(build), triton_jit.compile_only(build) as launches:
            self.program = self.wrapper(build) if kernel.call else self._configured(build, device)
            with self._host_code_is_compiled(build):
                rehearse(self.program, build, device, launches=launches)
        return {"no_plan": "Helion's host code is Python"} if build.mode == "replay" else {}

    def compile_trivial_kernel(self, build: Build) -> None:
        self.compile_copy(build, "kassay.toolchains.helion.trivial")

    @contextmanager
    def _host_code_is_compiled(self, build: Build) -> Iterator[None]:
        """A fault in generated host code is the compiler's; one in the user's wrapper is not."""
        import helion

        call = helion.Kernel.__call__

        def judged_call(*args: Any, **named: Any) -> Any:
            with compiling():
                return call(*args, **named)

        with replaced(helion.Kernel, "__call__", judged_call) if build.kernel.call else compiling():
            yield

    def _configured(self, build: Build, device: str) -> Program:
        import helion

        bound = self._bind(build, device)
        with compiling():
            with bound.env:
                config = helion.Config(**{**bound.config_spec.default_config(), **build.kernel.params})
            program: Program = bound.compile_config(config)
        return program

    def _bind(self, build: Build, device: str) -> Any:
        """Traces the kernel for these args. Variants that differ only in their config share the trace."""
        import helion
        from kassay_adapter.tensors import blank_args

        kernel = build.kernel
        entry = sources.find_entry(kernel, self.spell)
        key = (entry, repr(kernel.options), kernel.arch, device, build.passed)
        if self._bound[0] != key:
            decorated = isinstance(entry, helion.Kernel)
            settings = helion.Settings(**{**(entry.settings.to_dict() if decorated else {}), **kernel.options})
            fresh = helion.kernel(entry.fn if decorated else entry, settings=settings)
            args = fresh.normalize_args(*blank_args(build.passed, device))
            with compiling():
                self._bound = key, fresh.bind(args)
        return self._bound[1]


if __name__ == "__main__":
    serve(HelionAdapter())
