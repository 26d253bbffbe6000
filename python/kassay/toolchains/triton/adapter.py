"""kassay's worker for Triton. Only `run` mode and the user's own imports bring in torch."""

import sys
from contextlib import nullcontext, suppress
from typing import Any

from kassay_adapter import Arg, Build, Failure, Json, caches, installed, serve, sources
from kassay_adapter.dtypes import DTYPES, Dtype
from kassay_adapter.plans import NoPlan
from kassay_adapter.stand_in import StandIn
from kassay_adapter.torch_adapter import Program, TorchAdapter

from kassay.toolchains.triton import COMPILER_FRAMES, passes


def _jit_function(entry: Any) -> Any:
    """The kernel inside any @autotune and @heuristics."""
    from triton.runtime.jit import JITFunction, KernelInterface

    while isinstance(entry, KernelInterface) and not isinstance(entry, JITFunction):
        entry = entry.fn
    if not isinstance(entry, JITFunction):
        raise Failure("error", "`entry` is not a @triton.jit function; name a Python wrapper with `call`")
    return entry


def _by_parameter(function: Any, args: list[Arg], params: Json) -> dict[str, Arg]:
    """Args go by name if each is named after a parameter, else in order to those that `params` cannot fill."""
    if any(arg.returned is not None for arg in args):
        raise Failure("error", "a Triton kernel returns nothing; `returned` needs a wrapper named by `call`")
    if all(arg.name in function.arg_names for arg in args):
        return {arg.name: arg for arg in args}
    names = [param.name for param in function.params if not param.is_constexpr and param.name not in params]
    if len(args) > len(names):
        raise Failure("error", f"the suite has {len(args)} args, and the kernel takes {', '.join(names)}")
    return dict(zip(names, args, strict=False))


class TritonAdapter(TorchAdapter):
    compiler_frames = COMPILER_FRAMES
    trivial_source = "kassay.toolchains.triton.trivial"

    def hello(self) -> Json:
        folder = installed.required_folder("triton")
        return {
            "version": installed.version("triton"),
            "versions": installed.versions("torch"),
            "contents": installed.existing(folder, *installed.triton_overrides()),
            "environment": installed.TRITON_ENVIRONMENT,
            "fork": True,
            "keeps_kernels": True,
            "targets": {"cuda": "run", **({"rocm": "compile"} if (folder / "backends/amd").exists() else {})},
        }

    def load(self, mode: str) -> None:
        caches.isolate()
        from kassay.toolchains.triton import jit, plan, tuning  # noqa: F401

        jit.prepare()
        if mode == "run":
            from kassay_adapter import launching  # noqa: F401
        else:
            jit.do_without_torch()

    def spell(self, dtype: Dtype) -> object:
        import triton.language as tl

        return getattr(tl, dtype.triton)

    def compile(self, build: Build) -> Json:
        if build.kernel.flags:
            raise Failure("error", "Triton takes no `flags`; give launch options such as num_warps in `params`")
        passes.alter(build)
        try:
            return self._compile_wrapper(build) if build.kernel.call else self._compile_entry(build)
        except NoPlan as reason:
            return {"no_plan": str(reason)} if build.mode == "replay" else {}

    def compile_trivial_kernel(self, build: Build) -> None:
        self.compile_copy(build, self.trivial_source, grid=(1,))

    def configs(self, build: Build) -> list[str]:
        from kassay.toolchains.triton import tuning

        if build.kernel.call:
            return tuning.names_in_wrapper(lambda: self.wrapper(build), build, self.device(build))
        with tuning.listing_configs(build) as names:
            launch, _ = self._entry(build)
            launch(*self._blank_args(build))
        return names

    def _blank_args(self, build: Build) -> list[Any]:
        device = self.device(build)
        if "torch" in sys.modules:
            from kassay_adapter.tensors import blank_args

            return blank_args(build.args, device)
        return [StandIn(arg, DTYPES[arg.dtype].name) if arg.is_tensor else arg.value for arg in build.args]

    def _entry(self, build: Build) -> tuple[Program, dict[str, Arg]]:
        """A function that launches `entry` on the suite's args, and the arg that each parameter gets."""
        kernel = build.kernel
        if kernel.grid is None or len(kernel.grid) > 3:
            raise Failure("error", "a Triton kernel needs a `grid` of one to three sizes")
        params = {**kernel.options, **kernel.params}
        params.pop("autotune_config", None)
        entry = sources.find_entry(kernel, self.spell)
        args = _by_parameter(_jit_function(entry), build.args, params)
        return lambda *values: entry[kernel.grid](**dict(zip(args, values, strict=True)), **params), args

    def _compile_entry(self, build: Build) -> Json:
        from kassay.toolchains.triton import jit, plan, tuning

        with jit.compile_only(build) as launches, tuning.chosen_config(build, hooks=False) as choice:
            launch, args = self._entry(build)
            blank = dict(zip(args, self._blank_args(build), strict=True))
            launch(*blank.values())
        choice.require_met(build)
        self.program = tuning.pinned(launch, build)
        if any(config.pre_hook for config in choice.used.values()):
            raise NoPlan("its config has a pre-hook")
        # A kernel that runs needs no plan, so whatever stands in the way of one is no failure.
        with suppress(Exception) if build.mode == "run" else nullcontext():
            if build.mode != "check":
                return {"plan": plan.plan(build, launches[-1], args, blank)}
        return {}

    def _compile_wrapper(self, build: Build) -> Json:
        from kassay_adapter.rehearsal import rehearse

        from kassay.toolchains.triton import jit, tuning

        if build.kernel.options:
            raise Failure("error", "`options` cannot reach a Triton kernel that `call` launches; use `params`")
        device = self.device(build)
        with jit.compile_only(build) as launches:
            self.program = self.wrapper(build)
            if build.kernel.autotune_config is None:
                with tuning.every_config():
                    rehearse(self.program, build, device, pose_as_cuda=True, launches=launches)
                self.program = tuning.with_first_trials(self.program)
            else:
                with tuning.chosen_config(build, hooks=False) as choice:
                    if rehearse(self.program, build, device, pose_as_cuda=True, launches=launches):
                        choice.require_met(build)
                self.program = tuning.pinned(self.program, build)
        raise NoPlan("a Python wrapper launches it")


if __name__ == "__main__":
    serve(TritonAdapter())
