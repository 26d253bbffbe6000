"""The request loop, and the class that an adapter fills in."""

import gc
import json
import os
import socket
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import forking, sources
from .dtypes import Dtype
from .failure import Failure, cause_is_on_stderr, diagnose, unmarked
from .growth import Growth
from .image import Image
from .progress import Progress
from .reads import reads
from .request import Arg, Build, Json, Kernel
from .settings import ProcessSettings

PROTOCOL = 1
_SOCKET = 3
# A kernel that checks its arguments has harmed nothing, and exploring may meet that many times.
_REFUSALS = (AssertionError, ValueError, NotImplementedError)


class Adapter:
    """One compiler. Each method answers the request of its name with the reply's keys, or raises."""

    # A pattern for `file:function`. It tells a compile that fails late, inside a launch, from a crash.
    compiler_frames = ""

    def hello(self) -> Json:
        raise NotImplementedError

    def load(self, mode: str) -> None:
        """Imports the compiler."""

    def preload(self, build: Build) -> None:
        """Imports the user's code and calls none of it, so that copies of this worker need not."""
        raise Failure("error", "this adapter preloads nothing")

    def spell(self, dtype: Dtype) -> object:
        """What a dtype in `params`, `options` or `entry` becomes."""
        return dtype.name

    def compile(self, build: Build) -> Json:
        raise Failure("error", "this adapter compiles nothing")

    def compile_trivial_kernel(self, build: Build) -> None:
        """Answers `probe`, where a subclass has it. Of `build.kernel`, only the target and the arch are set."""
        raise Failure("error", "this adapter has no trivial kernel")

    def configs(self, build: Build) -> list[str]:
        """The names that `autotune_config: all` stands for."""
        raise Failure("error", "this adapter has no autotuner configs")

    def launch(self, build: Build, image: Image) -> Json:
        raise Failure("error", "this adapter launches nothing")

    def time(self, build: Build, image: Image, iterations: int) -> Json:
        raise Failure("error", "this adapter cannot time a kernel")

    def reference(self, request: Json) -> Json:
        raise Failure("error", "this adapter computes no references")


@contextmanager
def _importing() -> Iterator[None]:
    """What an import makes lives for good, so looking for garbage in it is wasted time, now and later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


class Session:
    """The state of one worker: its adapter, and the variant that it compiled last."""

    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter
        self._build: Build | None = None
        self._launchable = False
        self._declared: list[str] | None = None  # the adapter's own `depends` for the variant
        self._spoiled = False  # it must not be given another variant
        self._growth = Growth()
        self._settings: ProcessSettings | None = None
        self._tenant: str | None = None

    def answer(self, request: Json) -> Json:
        op = request.get("op")
        try:
            reply: Json = {"status": "ok", **self._dispatch(request)}
        except (Exception, SystemExit) as error:
            failure = self._diagnose(request, error)
            self._spoiled = self._spoiled or failure.spoils_worker
            reply = {"status": failure.status, "message": failure.message}
            if failure.status == "crash" and type(error) in _REFUSALS:
                reply["unharmed"] = True
        if self._build and op in ("compile", "launch"):
            reply["code"], self._build.code = self._build.code, []
            reply["notes"], self._build.notes = [*reply.get("notes", []), *self._build.notes], []
        if op in ("compile", "reference"):
            self._declared = reply.pop("depends", None)
            self._spoiled = self._spoiled or self._growth.is_too_much()
        if op in ("compile", "launch", "reference") and (depends := self._depends(request)) is not None:
            reply["depends"] = depends
        elif op == "launch":
            reply["depends_unknown"] = True
        if self._tenant and self._settings and self._settings.have_changed():
            reply["altered_by"] = self._tenant
        if self._spoiled or (self._build and self._build.spoils_worker):
            reply["retire"] = True
        return reply

    def _depends(self, request: Json) -> list[str] | None:
        """None unless the list is whole. Only an adapter can say what the programs that it starts have read."""
        if not reads.is_whole or (self._declared is None and not sources.imported_anything()):
            return None
        out = os.path.join(request.get("out") or os.devnull, "")
        return sorted({*(self._declared or ()), *(file for file in sources.files_read() if not file.startswith(out))})

    def _diagnose(self, request: Json, error: BaseException) -> Failure:
        otherwise = "crash" if request.get("op") in ("launch", "time") else "error"
        log = self._stderr_of(request) if cause_is_on_stderr(error) else ""
        arch = self._build.kernel.arch if self._build and self._build.kernel.target == "cuda" else ""
        failure = diagnose(error, log, otherwise, self._adapter.compiler_frames, arch)
        # A reference is only promised f64, so it may well fail in other dtypes.
        if (failure is not error or error.__cause__) and not request.get("native"):
            traceback.print_exception(unmarked(error))
        return failure

    def _stderr_of(self, request: Json) -> str:
        from . import stderr

        assertion = stderr.failed_assertion()
        self._spoiled = self._spoiled or bool(assertion)  # it lived through an abort
        return assertion or stderr.printed_by(lambda: self._dispatch(request))

    def _dispatch(self, request: Json) -> Json:
        match request.get("op"):
            case "hello":
                if request.get("protocol") != PROTOCOL:
                    raise Failure("error", f"this adapter speaks protocol {PROTOCOL}, not {request.get('protocol')}")
                probes = type(self._adapter).compile_trivial_kernel is not Adapter.compile_trivial_kernel
                preloads = type(self._adapter).preload is not Adapter.preload
                return {"protocol": PROTOCOL, "probe": probes, "preload": preloads, **self._adapter.hello()}
            case "load":
                with _importing():
                    self._adapter.load(request.get("mode", "run"))
                return {}
            case "preload":
                with _importing():
                    self._adapter.preload(self._start_build(request))
                return {}
            case "compile":
                return self._compile(request)
            case "probe":
                kernel = {"target": request.get("target"), "arch": request.get("arch")}
                self._adapter.compile_trivial_kernel(self._start_build({**request, "kernel": kernel, "args": []}))
                return {}
            case "configs":
                return {"configs": self._adapter.configs(self._start_build(request))}
            case "launch":
                return self._adapter.launch(self._compiled(request), Image(request["memory"]))
            case "time":
                return self._adapter.time(self._compiled(request), Image(request["memory"]), request["iterations"])
            case "reference":
                self._start_reading()
                return self._adapter.reference(request)
            case unknown:
                raise Failure("error", f"unknown request {unknown!r}")

    def _start_reading(self) -> None:
        if not reads.is_watching:
            reads.watch(self._adapter.hello().get("contents", []))
        sources.forget_files_read()
        sources.unload_if_changed()

    def _start_build(self, request: Json) -> Build:
        self._build, self._launchable = None, False
        self._growth.count_variant()
        self._settings = self._settings or ProcessSettings()
        self._tenant = request.get("tenant")
        self._start_reading()
        if request.get("reload"):
            sources.unload_suites_code()
        kernel = Kernel.parse(request["kernel"], self._adapter.spell)
        sources.note_settings(kernel)
        self._build = Build(request["mode"], kernel, [Arg.parse(arg) for arg in request["args"]], Path(request["out"]))
        return self._build

    def _compile(self, request: Json) -> Json:
        build = self._start_build(request)
        reply = self._adapter.compile(build)
        self._launchable = build.mode == "run"
        return reply

    def _compiled(self, request: Json) -> Build:
        if self._build is None or not self._launchable:
            raise Failure("error", "no kernel has been compiled in `run` mode")
        self._build.args = [Arg.parse(arg) for arg in request["args"]]
        self._build.out = Path(request.get("out") or self._build.out)
        return self._build


def serve(adapter: Adapter) -> None:
    """Answers requests until kassay closes the socket."""
    os.set_inheritable(_SOCKET, False)  # a compiler's child must not keep a dead worker's socket open
    session = Session(adapter)
    with socket.socket(fileno=_SOCKET) as connection, connection.makefile("rb") as requests:
        progress = Progress(connection)
        for line in requests:
            request = json.loads(line)
            if forking.answer_fork(request, connection, progress):
                continue
            with progress.reported(request.get("progress", False)):
                reply = session.answer(request)
            sys.stdout.flush()
            sys.stderr.flush()
            connection.sendall(json.dumps(reply, allow_nan=False).encode() + b"\n")
