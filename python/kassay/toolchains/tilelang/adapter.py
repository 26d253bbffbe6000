"""kassay's worker for TileLang."""

import os
from typing import Any

from kassay_adapter import Build, Failure, Json, caches, forking, installed, serve, sources
from kassay_adapter.plans import NoPlan
from kassay_adapter.torch_adapter import TorchAdapter

# A back end is there if the package, or the checkout around it, has one of these.
_COMPILE_ONLY_TARGETS = {
    "rocm": ("rocm", "src/tl_templates/hip", "../src/tl_templates/hip"),
    "metal": ("metal", "jit/adapter/torch/metal.py"),
    "ascend": ("ascend",),
}


class TileLangAdapter(TorchAdapter):
    compiler_frames = r"tilelang/(language|engine)/|tilelang/jit/__init__\.py:get_tir$|tvm/runtime/executable\.py:jit$"

    def hello(self) -> Json:
        folder = installed.required_folder("tilelang")
        # A checkout keeps its libraries and headers beside the package, and a wheel inside it.
        beside = ("build/lib", "src/tl_templates", "3rdparty/cutlass/include", "3rdparty/tvm/python")
        checkout = [] if (folder / "lib").is_dir() else [folder.parent / part for part in beside]
        moved = map(os.environ.get, ("TL_TEMPLATE_PATH", "TL_CUTLASS_PATH", "TVM_LIBRARY_PATH"))
        tools = [installed.package_folder("tvm_ffi"), installed.cxx_compiler(), *installed.cuda_tools()]
        others = [name for name, signs in _COMPILE_ONLY_TARGETS.items() if any((folder / s).exists() for s in signs)]
        return {
            "version": installed.version("tilelang"),
            "versions": installed.versions("torch", "tvm_ffi"),
            "contents": installed.existing(folder, *checkout, *moved, *tools),
            "environment": ["TILELANG_", "TL_", "TVM_", "NVCC_"],
            "fork": True,
            "targets": {"cuda": "run", "cpu": "run", **dict.fromkeys(others, "compile")},
        }

    def load(self, mode: str) -> None:
        caches.isolate()
        os.environ["TILELANG_PRINT_ON_COMPILATION"] = "0"
        forking.leave_driver_unstarted()
        from kassay_adapter import launching, rehearsal  # noqa: F401

        from kassay.toolchains.tilelang import jit, plan  # noqa: F401

        self._compiler = jit.Compiler()

    def compile(self, build: Build) -> Json:
        from kassay.toolchains.tilelang import jit

        device = self.device(build)
        self._compiler.start(build)
        with self._compiler.target:
            made = self.wrapper(build) if build.kernel.call else self._instantiate(build)
        try:
            if isinstance(made, jit.Deferred):
                return self._compile_kernel(build, made)
            return self._compile_program(build, made, device)
        except NoPlan as reason:
            return {"no_plan": str(reason)} if build.mode == "replay" else {}

    def compile_trivial_kernel(self, build: Build) -> None:
        self.compile_copy(build, "kassay.toolchains.tilelang.trivial")

    def _instantiate(self, build: Build) -> Any:
        """The entry with its params: a kernel, or for an eager @tilelang.jit function, a program."""
        import tilelang

        from kassay.toolchains.tilelang.jit import Deferred, PrimFunc

        params = build.kernel.params
        made = sources.find_entry(build.kernel, self.spell)
        made = getattr(made, "jit_impl", made)  # inside @tilelang.autotune
        if isinstance(made, PrimFunc | Deferred):
            if params:
                raise Failure("error", "`entry` is a finished kernel, so it takes no `params`")
        elif _takes_tensors(made, params):
            eager = made
            return lambda *args: eager(*args, **params)
        else:
            made = sources.call_factory(made, **params)
        if isinstance(made, PrimFunc):
            made = tilelang.compile(made)
        if not isinstance(made, Deferred):
            raise Failure("error", f"`entry` gave a {type(made).__name__}, not a T.prim_func")
        return made

    def _compile_kernel(self, build: Build, kernel: Any) -> Json:
        from kassay.toolchains.tilelang import carrying, plan, signature

        binding = signature.bind(kernel.func, kernel.out_idx, build.args)
        self.program = kernel
        if "carry" in build.kernel.alteration:
            carrying.carry(self._compiler, kernel, binding)
            return {}
        if build.mode == "replay":
            try:
                return {"plan": plan.plan(self._compiler, kernel, binding)}
            except NoPlan:
                self._compiler.compile(kernel)  # the verdict is still owed
                raise
        self._compiler.compile(kernel)
        return {}

    def _compile_program(self, build: Build, program: Any, device: str) -> Json:
        from kassay_adapter.rehearsal import rehearse

        self.program = program
        with self._compiler.compile_only() as launched:
            rehearse(program, build, device, pose_as_cuda=True, launches=launched)
        raise NoPlan("Python code launches it")


def _takes_tensors(entry: Any, params: Json) -> bool:
    """Whether `entry` is a @tilelang.jit function in the eager style, which is called with the tensors."""
    tensors = getattr(getattr(entry, "func", None), "tensor_args", None) or ()
    return any(name not in params for name in tensors)


if __name__ == "__main__":
    serve(TileLangAdapter())
