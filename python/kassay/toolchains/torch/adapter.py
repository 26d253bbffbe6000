"""kassay's worker for any function of torch tensors: eager, compiled, an extension or another DSL.

It does not know what compiles inside the function, so it cannot stop short of a launch: the first call compiles.
"""

import inspect
import sys
from typing import Any

from kassay_adapter import Build, Failure, Json, caches, installed, serve, sources
from kassay_adapter.dtypes import Dtype
from kassay_adapter.torch_adapter import Program, TorchAdapter

from kassay.toolchains.triton import COMPILER_FRAMES, passes


def _require_fitting_args(function: Any, build: Build, params: Json) -> None:
    """Wrong arguments are the suite's fault, and at a launch they would pass for a crash."""
    if not callable(function):
        raise Failure("error", f"the kernel is a {type(function).__name__}, which cannot be called")
    try:
        signature = inspect.signature(function)
    except ValueError:
        return  # a function of an extension has none
    try:
        signature.bind(*build.passed, **params)
    except TypeError as error:
        given = ", ".join([*(arg.name for arg in build.passed), *(f"{name}=" for name in params)])
        raise Failure("error", f"the kernel cannot be called with ({given}): {error}") from None


class FunctionAdapter(TorchAdapter):
    compiler_frames = COMPILER_FRAMES

    def hello(self) -> Json:
        torch = installed.required_folder("torch")
        triton = [installed.package_folder("triton"), *installed.triton_overrides()]
        return {
            "version": installed.version("torch"),
            "versions": installed.versions("triton"),
            "contents": installed.existing(torch, *triton, installed.cxx_compiler()),
            "environment": ["TORCH", "PYTORCH_", "ATEN_", "CUBLAS", "CUDNN_", *installed.TRITON_ENVIRONMENT],
            "fork": True,
            "keeps_kernels": True,
            "targets": {"cuda": "run", "cpu": "run"},
        }

    def load(self, mode: str) -> None:
        caches.isolate()
        from kassay_adapter import launching  # noqa: F401

    def spell(self, dtype: Dtype) -> object:
        import torch

        return getattr(torch, dtype.name)

    def compile(self, build: Build) -> Json:
        self.device(build)  # fails now if there is none
        passes.alter(build)
        self.program = self._function(build)
        if build.kernel.autotune_config is not None and build.mode == "run":
            from kassay.toolchains.triton import tuning

            self.program = tuning.pinned(self.program, build)
        elif build.mode == "run" and build.kernel.target == "cuda" and "triton.runtime.autotuner" in sys.modules:
            from kassay.toolchains.triton import tuning

            self.program = tuning.with_first_trials(self.program)
        if build.mode != "run" and build.kernel.target == "cpu":
            from kassay_adapter.rehearsal import call_to_compile

            call_to_compile(self.program, build, self.compiler_frames)
        elif build.mode != "run":
            build.note("the function was only imported: it compiles when it is called, which needs the GPU")
        return {"no_plan": "it is a Python function"} if build.mode == "replay" else {}

    def compile_trivial_kernel(self, build: Build) -> None:
        from kassay_adapter.tensors import blank_args

        build.spoils_worker = True  # inductor remembers that the trivial kernel turned vectors off
        self.compile_copy(build, "kassay.toolchains.torch.trivial")
        if build.mode == "run":
            self.program(*blank_args(build.args, self.device(build)))

    def configs(self, build: Build) -> list[str]:
        from kassay.toolchains.triton import tuning

        return tuning.names_in_wrapper(lambda: self._function(build), build, self.device(build))

    def _function(self, build: Build) -> Program:
        kernel = build.kernel
        if kernel.flags or kernel.options:
            raise Failure("error", "the torch toolchain takes no `flags` or `options`; the function is given `params`")
        if kernel.call:
            function = sources.find_function(kernel.call, kernel.folder)
        else:
            function = sources.find_entry(kernel, self.spell)
        _require_fitting_args(function, build, kernel.keywords)
        return self.with_params(function, build)


if __name__ == "__main__":
    serve(FunctionAdapter())
