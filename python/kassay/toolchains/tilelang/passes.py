"""Lists TileLang's passes, leaves one out, and stands between its nvcc and ptxas."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from kassay_adapter import Build
from kassay_adapter.patching import replaced
from tilelang import tvm
from tilelang.contrib import nvcc

from kassay.toolchains.alteration import end_watch, note_code

# The others lower the program or put in its barriers, and without them there is no code, or it may hang.
_OPTIONAL = re.compile(
    "Simplify|Vectoriz|Unroll|Unswitch|Hoist|StorageRewrite|Merge|Subexpr|Narrow|NoOp|Renormalize|IfStmtBinding|"
    "Pipeline|IndexBitwidth|LetInline|LDGSTG|PTXAsyncCopy|Fuse"
)


def _short_name(info: Any) -> str:
    return str(info.name).rpartition(".")[2]


@tvm.instrument.pass_instrument
class _Instrument:
    def __init__(self, build: Build, runs: list[tuple[str, bool]]) -> None:
        self._alteration = build.kernel.alteration
        self._watches = "trace" in self._alteration or "watch" in self._alteration
        self._runs = runs  # each optional pass, with whether it changed the module
        self._running: list[tuple[str, int]] = []  # each with the hash of what it was given

    def should_run(self, module: Any, info: Any) -> bool:
        return _short_name(info) != self._alteration.get("skip")

    def run_before_pass(self, module: Any, info: Any) -> None:
        if self._watches:
            self._running.append((_short_name(info), tvm.ir.structural_hash(module)))
            self._say_where()

    def run_after_pass(self, module: Any, info: Any) -> None:
        if self._watches:
            name, before = self._running.pop()
            if _OPTIONAL.search(name):
                self._runs.append((name, tvm.ir.structural_hash(module) != before))
            self._say_where()

    def _say_where(self) -> None:
        """In the log, since a pass may end the process."""
        print("kassay: in pass", self._running[-1][0] if self._running else "CodeGen", file=sys.stderr, flush=True)


def _assembled(ptx: str, ptxas: str, options: list[str]) -> bytearray:
    arch = re.findall(r"\.target (\w+)", ptx)[0]
    fused = ["--fmad=false"] if any("fmad=false" in option for option in options) else []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.ptx").write_text(ptx, encoding="utf-8")
        subprocess.run([ptxas, f"-arch={arch}", *fused, "kernel.ptx", "-o", "kernel.cubin"], cwd=folder, check=True)
        return bytearray(Path(folder, "kernel.cubin").read_bytes())


def _lean(code: str) -> str:
    """Older releases always include two headers that take half of nvcc's time, and that few kernels use."""
    if "tl::gemm" in code or re.search("debug_print|device_assert", code):
        return code
    return code.replace("/cuda/gemm.h>", "/cuda/intrin.h>").replace("#include <tl_templates/cuda/debug.h>", "")


@contextmanager
def altered(build: Build) -> Iterator[None]:
    """Within this block TileLang compiles as the variant's alteration says."""
    alteration = build.kernel.alteration
    runs: list[tuple[str, bool]] = []
    start_context, compile_cuda = tvm.transform.PassContext.__init__, nvcc.compile_cuda

    def start_instrumented(context: Any, *args: Any, instruments: Any = None, **named: Any) -> None:
        start_context(context, *args, instruments=[*(instruments or ()), _Instrument(build, runs)], **named)

    def compile_altered(code: str, target_format: str, arch: Any, options: Any = None, **named: Any) -> Any:
        end_watch(build, {name: (name, True) in runs for name, _ in runs})
        if "trace" in alteration or "ptxas" in alteration:
            ptx = compile_cuda(code, "ptx", arch, options=options, **named).decode()
            build.keep("kernel.ptx", ptx)
            if "ptxas" in alteration:
                return _assembled(ptx, alteration["ptxas"], options or [])
        else:
            note_code(build, code)
        if "lean" in alteration and _lean(code) != code:
            with suppress(RuntimeError):  # only the code as it was written may be said not to compile
                return compile_cuda(_lean(code), target_format, arch, options=options, **named)
        return compile_cuda(code, target_format, arch, options=options, **named)

    if not alteration:
        yield
        return
    with (
        replaced(tvm.transform.PassContext, "__init__", start_instrumented),
        replaced(nvcc, "compile_cuda", compile_altered),
    ):
        yield
    if "trace" in alteration:
        build.keep("passes.txt", "\n".join(name for name, changed in runs if changed))
