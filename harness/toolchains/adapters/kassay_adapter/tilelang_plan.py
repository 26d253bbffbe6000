"""Builds a TileLang kernel into a shared library that needs neither TileLang nor Python."""

import re
import shlex
import subprocess
from pathlib import Path
from typing import Any

from tilelang import env, tvm
from tilelang.contrib import nvcc
from tilelang.jit.adapter.wrapper import TLWrapper

from . import installed
from .dtypes import DTYPES
from .plans import NoPlan, constant
from .request import Json
from .tilelang_jit import DEVICE_FLAGS, Compiler, Deferred
from .tilelang_signature import Binding, tir

_LIBRARY = "kernel.so"
_C_TYPES = {"int": "i32", "float": "f32", "double": "f64"}
_C_TYPES |= {f"{dtype.name}_t": name for name, dtype in DTYPES.items() if "int" in dtype.name}
_SMALL = ["-Xfatbin=-compress-all", "-Xlinker=-s,--gc-sections,--as-needed,--exclude-libs=ALL"]


def _require_only_launches(func: Any) -> None:
    """TLWrapper launches each kernel once, in order, and silently drops any other host code."""
    host_code = []

    def visit(node: Any) -> bool:
        launch = isinstance(node, tir.For) and node.thread_binding is not None
        if launch or (isinstance(node, tir.AttrStmt) and node.attr_key == "thread_extent"):
            return False
        allocates = "Alloc" in type(node).__name__ or len(getattr(node, "alloc_buffers", ())) > 0
        if allocates or isinstance(node, tir.For | tir.While | tir.IfThenElse | tir.BufferStore):
            host_code.append(node)
        return True

    tir.stmt_functor.pre_order_visit(func.body, visit)
    if host_code:
        raise NoPlan("it has host code around its kernels")


def _wrap(compiler: Compiler, kernel: Deferred, artifact: Any) -> str:
    wrapper = TLWrapper(compiler.target)
    wrapper.assign_optimized_module(tvm.IRModule({kernel.func.attrs["global_symbol"]: kernel.func}))
    wrapper.assign_pass_configs(compiler.pass_configs(kernel))
    wrapper.assign_host_module(artifact.host_mod)
    wrapper.assign_device_module(artifact.device_mod)
    try:
        return str(wrapper.wrap(artifact.kernel_source))
    except Exception as error:
        raise NoPlan(f"TileLang cannot write a C launcher for it: {error!r}") from error


def _parameters(source: str, binding: Binding) -> list[Json]:
    """Reads the launcher's signature: the kernel's parameters, the dynamic sizes, then the stream."""
    signature = re.search(r'extern "C" (?:\w+ )?int call\((.*?)\)\s*\{', source)
    if signature is None:
        raise NoPlan("its C launcher has no `call`")
    params: list[Json] = []
    for position, declaration in enumerate(signature.group(1).split(",")):
        kind, _, name = declaration.partition("=")[0].strip().rpartition(" ")
        arg = binding.args[position] if position < len(binding.args) else None
        if kind == "cudaStream_t":
            params.append({"stream": True})
        elif arg is not None and arg.is_tensor and "*" in kind:
            params.append({"arg": arg.name})
        elif arg is not None and arg.value is not None and kind in _C_TYPES:
            params.append({"arg": arg.name, "dtype": _C_TYPES[kind]})
        elif arg is None and name in binding.symbols and kind in _C_TYPES:
            params.append(constant(_C_TYPES[kind], binding.symbols[name]))
        else:
            raise NoPlan(f"the suite has nothing to pass as `{kind} {name}`")
    return params


def _device_flags(compiler: Compiler, kernel: Deferred) -> list[str]:
    """Those that TileLang's default runtime gives nvcc, so that both ways get the same machine code."""
    configs = compiler.pass_configs(kernel)
    if str(configs.get("tl.cuda_compiler", "nvcc")) != "nvcc" or kernel.settings.get("execution_backend") in (
        "nvrtc",
        "cutedsl",
    ):
        raise NoPlan("it is not compiled by nvcc")
    flags = ["-O3", "-lineinfo", "-std=c++20", f"-I{env.TILELANG_TEMPLATE_PATH}", f"-I{env.CUTLASS_INCLUDE_DIR}"]
    configured = configs.get(DEVICE_FLAGS) or []
    for flag in (*([configured] if isinstance(configured, str) else configured), *compiler.flags(kernel)):
        flags += shlex.split(str(flag))
    if configs.get("tl.enable_fast_math"):
        flags.append("--use_fast_math")
    if (level := configs.get("tl.ptxas_register_usage_level")) is not None:
        flags.append(f"--ptxas-options=--register-usage-level={int(level)}")
    return flags


def _link(compiler: Compiler, source: str, flags: list[str]) -> None:
    out = compiler.build.out
    compiler.build.keep("launcher.cu", source)
    tool = Path(nvcc.get_nvcc_compiler())
    arch = str(compiler.target.attrs["arch"]).removeprefix("sm_")
    toolkit = tool.resolve().parent.parent
    libraries = [f"-L{folder}" for folder in installed.existing(toolkit / "lib64/stubs", toolkit / "lib")]
    command = [str(tool), f"-ccbin={installed.cxx_compiler()}", f"-gencode=arch=compute_{arch},code=sm_{arch}", "-w"]
    command += [*flags, "--shared", "-Xcompiler=-fPIC", "-cudart=static", *_SMALL, str(out / "launcher.cu")]
    command += [*libraries, "-lcuda", "-o", str(out / _LIBRARY)]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout)
        cause = next((line for line in done.stdout.splitlines() if "error" in line or "cannot" in line), "")
        raise NoPlan(f"nvcc cannot build its C launcher: {cause}")


def plan(compiler: Compiler, kernel: Deferred, binding: Binding) -> Json:
    if compiler.build.kernel.target != "cuda":
        raise NoPlan(f"only CUDA kernels are replayed, and this one is for {compiler.build.kernel.target}")
    if binding.unchecked:
        raise NoPlan(f"only TileLang's runtime can check `{binding.unchecked[0]}`")
    flags = _device_flags(compiler, kernel)
    _require_only_launches(kernel.func)
    source = _wrap(compiler, kernel, compiler.lower(kernel))
    params = _parameters(source, binding)
    _link(compiler, source, flags)
    functions = {"entry": "call", "returns": "int", "init": "init", "last_error": "get_last_error"}
    return {"kind": "library", "device": "cuda", "file": _LIBRARY, **functions, "params": params}
