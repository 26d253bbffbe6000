"""kassay's worker for Triton. Only `run` mode and the user's own imports bring in torch."""

import os
import sys
from typing import Any

from kassay_adapter import Arg, Build, Failure, Json, installed, serve, sources
from kassay_adapter.dtypes import DTYPES, Dtype
from kassay_adapter.plans import NoPlan
from kassay_adapter.stand_in import StandIn
from kassay_adapter.torch_adapter import TorchAdapter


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
    def hello(self) -> Json:
        folder = installed.required_folder("triton")
        tools = [value for name, value in os.environ.items() if name.startswith("TRITON_") and name.endswith("_PATH")]
        return {
            "version": installed.version("triton"),
            "versions": installed.versions("torch"),
            "contents": installed.existing(folder, *filter(os.path.isfile, tools)),
            "environment": installed.TRITON_ENVIRONMENT,
            "targets": {"cuda": "run", **({"rocm": "compile"} if (folder / "backends/amd").exists() else {})},
        }

    def load(self, mode: str) -> None:
        os.environ["TRITON_CACHE_DIR"] = installed.scratch_folder("triton")
        from kassay.toolchains.triton import jit, plan, tuning  # noqa: F401

        jit.prepare()
        self.compiler_frames = jit.COMPILER_FRAMES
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
        try:
            return self._compile_wrapper(build) if build.kernel.call else self._compile_entry(build)
        except NoPlan as reason:
            return {"no_plan": str(reason)} if build.mode == "replay" else {}

    def _blank_args(self, build: Build) -> list[Any]:
        device = self.device(build)
        if "torch" in sys.modules:
            from kassay_adapter.tensors import blank_args

            return blank_args(build.args, device)
        return [StandIn(arg, DTYPES[arg.dtype].name) if arg.is_tensor else arg.value for arg in build.args]

    def _compile_entry(self, build: Build) -> Json:
        from kassay.toolchains.triton import jit, plan, tuning

        kernel = build.kernel
        if kernel.grid is None or len(kernel.grid) > 3:
            raise Failure("error", "a Triton kernel needs a `grid` of one to three sizes")
        params = {**kernel.options, **kernel.params}
        config = params.pop("autotune_config", None)
        with jit.compile_only(build) as launches, tuning.one_config(config, hooks=False) as configs:
            entry = sources.find_entry(kernel, self.spell)
            args = _by_parameter(_jit_function(entry), build.args, params)
            blank = dict(zip(args, self._blank_args(build), strict=True))
            entry[kernel.grid](**blank, **params)

        def program(*values: Any) -> None:
            with tuning.one_config(config, hooks=True):
                entry[kernel.grid](**dict(zip(args, values, strict=True)), **params)

        self.program = program
        if any(used.pre_hook for used in configs):
            raise NoPlan("its config has a pre-hook")
        return {"plan": plan.plan(build, launches[-1], args, blank)} if build.mode == "replay" else {}

    def _compile_wrapper(self, build: Build) -> Json:
        from kassay_adapter.rehearsal import rehearse

        from kassay.toolchains.triton import jit, tuning

        if build.kernel.options:
            raise Failure("error", "`options` cannot reach a Triton kernel that `call` launches; use `params`")
        config = build.kernel.params.get("autotune_config")
        configs = tuning.every_config() if config is None else tuning.one_config(config, hooks=False)
        with jit.compile_only(build) as launches, configs:
            wrapper = self.wrapper(build)
            if rehearse(wrapper, build, self.device(build), pose_as_cuda=True) and not launches:
                raise Failure("error", "the function that `call` names launched no Triton kernel")

        def with_config(*values: Any) -> Any:
            with tuning.one_config(config, hooks=True):
                return wrapper(*values)

        self.program = wrapper if config is None else with_config
        raise NoPlan("a Python wrapper launches it")


if __name__ == "__main__":
    serve(TritonAdapter())
