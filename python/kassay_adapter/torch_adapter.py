"""The half of an adapter that is the same for every compiler whose kernels take torch tensors."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from . import forking, sources
from .failure import Failure
from .image import Image
from .request import Arg, Build, Json
from .server import Adapter

Program = Callable[..., Any]


class TorchAdapter(Adapter):
    """A subclass's `compile` sets `program`, which is then called with the args in order."""

    program: Program

    def device(self, build: Build) -> str:
        """Where the tensors live. Only `run` mode may touch a GPU."""
        if build.mode != "run" or build.kernel.target == "cpu":
            return "cpu"
        if build.kernel.target != "cuda":
            raise Failure("error", f"kernels for {build.kernel.target} can be compiled but not run")
        from .tensors import require_gpu

        require_gpu(build.kernel.arch)
        return "cuda"

    def preload(self, build: Build) -> None:
        forking.leave_driver_unstarted()
        sources.find_function(str(build.kernel.call), build.kernel.folder)

    def compile_copy(self, build: Build, source: str, grid: tuple[int, ...] | None = None) -> None:
        """For `compile_trivial_kernel`: the module `source` has a kernel `copy`, from x to y, both 64 floats."""
        build.kernel = replace(build.kernel, source=source, entry="copy", grid=grid)
        build.args = [Arg(name, "f32", (64,), (1,), at) for name, at in (("x", 0), ("y", 256))]
        self.compile(build)

    def wrapper(self, build: Build) -> Program:
        """The function that `kernel.call` names, with the params filled in."""
        return self.with_params(sources.find_function(str(build.kernel.call), build.kernel.folder), build)

    def with_params(self, function: Program, build: Build) -> Program:
        """A variant's program, made from a function that earlier variants may have called."""
        from . import torch_compile

        torch_compile.forget_compiled_code()
        keywords = build.kernel.keywords
        return lambda *args: function(*args, **keywords)

    def launch(self, build: Build, image: Image) -> Json:
        from . import torch_compile
        from .launching import Launcher

        reply = Launcher(self.program, build.args, image, self.device(build)).launch()
        if variable := torch_compile.reason_to_run_eagerly():
            build.note(f"{variable} is set, so code under torch.compile may have run eagerly")
        return reply

    def time(self, build: Build, image: Image, iterations: int) -> Json:
        from .launching import Launcher

        return {"seconds": Launcher(self.program, build.args, image, self.device(build)).time(iterations)}
