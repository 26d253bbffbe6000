"""Builds a TileLang kernel into a shared library that needs neither TileLang nor Python."""

import re
import subprocess
from pathlib import Path
from typing import Any

from kassay_adapter import installed
from kassay_adapter.dtypes import DTYPES
from kassay_adapter.failure import Failure
from kassay_adapter.failure_rules import first_match
from kassay_adapter.patching import replaced
from kassay_adapter.plans import NoPlan, constant
from kassay_adapter.request import Build, Json
from tilelang import tvm
from tilelang.contrib import nvcc
from tilelang.jit.adapter.wrapper import TLWrapper

from kassay.toolchains.tilelang.driver_stub import driver_stub
from kassay.toolchains.tilelang.jit import Compiler, Deferred
from kassay.toolchains.tilelang.signature import Binding, tir

_LIBRARY = "kernel.so"
_C_TYPES = {"int": "i32", "float": "f32", "double": "f64"}
_C_TYPES |= {f"{dtype.name}_t": name for name, dtype in DTYPES.items() if "int" in dtype.name}
_CUBIN = "kernel.cubin"
_RUNTIME = Path(__file__).with_name("launcher.h")
# One process loads many of these libraries, so each binds to its own symbols.
_FLAGS = ["-std=c++20", "-O1", "-shared", "-fPIC", "-fno-exceptions", "-s"]
_FLAGS += ["-Werror=pointer-arith", "-Wno-narrowing", "-Wl,-Bsymbolic,--as-needed,--no-undefined"]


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


def _untyped(declarations: str) -> str:
    """Pointers lose their element types, which only TileLang's headers define."""
    return re.sub(r"(?:const )?(?:signed |unsigned )?[\w:]+\s*\* __restrict__", "void*", declarations)


def _host_source(device_source: str, wrapped: str) -> str:
    """TLWrapper's text, with each kernel's definition replaced by a handle into the cubin."""
    if not wrapped.startswith(device_source):
        raise NoPlan("TileLang's C launcher changes the kernel's source")
    if "cudaGridDependencySynchronize" in device_source:
        raise NoPlan("it needs a programmatic dependent launch")
    kernels = re.findall(r'extern "C" __global__ void (\w+)\((.*?)\);', device_source)
    lines = [f'#include "{_RUNTIME.name}"']
    for name, parameters in kernels:
        signature = _untyped(parameters).replace("__grid_constant__ ", "")
        lines.append(f'static kassay::Kernel<void({signature})> {name}{{"{name}"}};')
    lines.append(f'asm(".pushsection .rodata; .balign 64; kassay_cubin: .incbin \\"{_CUBIN}\\"; .popsection");')
    launcher = re.sub(r"#include <(cutlass|tl_templates)/.*", "", wrapped.removeprefix(device_source))
    return "\n".join([*lines, _untyped(launcher)])


def _link(build: Build, source: str, cubin: bytes) -> None:
    build.keep("launcher.cpp", source)
    (build.out / _CUBIN).write_bytes(cubin)
    toolkit = Path(nvcc.get_nvcc_compiler()).resolve().parent.parent
    command = [str(installed.cxx_compiler()), *_FLAGS, f"-I{_RUNTIME.parent}", f"-I{toolkit / 'include'}"]
    command += ["launcher.cpp", str(driver_stub(toolkit / "include/cuda.h")), "-o", _LIBRARY]
    done = subprocess.run(command, cwd=build.out, capture_output=True, text=True, check=False)
    (build.out / _CUBIN).unlink()
    if done.returncode != 0:
        print(done.stderr)
        if (trouble := first_match(done.stderr, compiling=False)) and trouble.status == "error":
            raise Failure(*trouble)
        if done.returncode < 0:
            raise Failure("error", f"the compiler of its C launcher was ended by signal {-done.returncode}")
        cause = re.search(r"(?:error: |cannot ).*", done.stderr)
        raise NoPlan(f"its C launcher cannot be built: {cause.group(0) if cause else 'see the log'}")


def _lower_to_cubin(compiler: Compiler, kernel: Deferred) -> tuple[Any, bytes]:
    """Lets TileLang call nvcc as its default runtime would, and keeps what that returns."""
    binaries = []
    compile_cuda = nvcc.compile_cuda

    def compile_and_keep(*args: Any, **named: Any) -> Any:
        binaries.append(compile_cuda(*args, **named))
        return binaries[-1]

    with replaced(nvcc, "compile_cuda", compile_and_keep):
        artifact = compiler.lower(kernel, compile_device=True)
    if len(binaries) != 1:
        raise NoPlan("it is not compiled by one call of nvcc")
    return artifact, bytes(binaries[0])


def plan(compiler: Compiler, kernel: Deferred, binding: Binding) -> Json:
    if compiler.build.kernel.target != "cuda":
        raise NoPlan(f"only CUDA kernels are replayed, and this one is for {compiler.build.kernel.target}")
    if kernel.settings.get("execution_backend") not in (None, "auto", "tvm_ffi", "cython"):
        raise NoPlan(f"it asks for the {kernel.settings['execution_backend']} runtime")
    if binding.unchecked:
        raise NoPlan(f"only TileLang's runtime can check `{binding.unchecked[0]}`")
    _require_only_launches(kernel.func)
    artifact, cubin = _lower_to_cubin(compiler, kernel)
    wrapped = _wrap(compiler, kernel, artifact)
    params = _parameters(wrapped, binding)
    _link(compiler.build, _host_source(artifact.kernel_source, wrapped), cubin)
    functions = {"entry": "call", "returns": "int", "init": "init", "last_error": "get_last_error"}
    return {"kind": "library", "device": "cuda", "file": _LIBRARY, **functions, "params": params}
