"""Restates the CUDA that TileLang generates as a suite of its own."""

import re

from kassay_adapter import Json
from tilelang.contrib import nvcc

from kassay.toolchains.alteration import keep_carried
from kassay.toolchains.tilelang.jit import Compiler, Deferred
from kassay.toolchains.tilelang.signature import Binding

_DEFINITION = re.compile(r'extern "C" __global__ void (?:__launch_bounds__\(.*?\) )?(\w+)\((.*)\) \{')


def carry(compiler: Compiler, kernel: Deferred, binding: Binding) -> None:
    """Without TileLang's headers, which bring in all of CUTLASS. Code that needs them then does not compile."""
    artifact = compiler.lower(kernel)
    definitions = _DEFINITION.findall(artifact.kernel_source)
    if len(definitions) != 1:
        return
    [(entry, parameters)] = definitions
    bound = zip(kernel.func.params, binding.args, strict=True)
    tensors = {kernel.func.buffer_map[param].name: arg for param, arg in bound if arg and arg.is_tensor}
    args: list[Json] = []
    for name in (parameter.split()[-1] for parameter in parameters.split(",")):
        if name not in tensors:
            return
        args.append(
            {"name": name, "dtype": tensors[name].dtype, "shape": tensors[name].shape, "of": tensors[name].name}
        )
    [function] = artifact.device_mod.functions.values()
    extents = {str(axis): int(extent) for axis, extent in function.attrs["thread_extent"].items()}
    described = {
        "toolchain": "cuda",
        "source": "kernel.cu",
        "entry": entry,
        "grid": [extents.get(f"blockIdx.{axis}", 1) for axis in "xyz"],
        "block": [extents.get(f"threadIdx.{axis}", 1) for axis in "xyz"],
        "shared_bytes": int(function.attrs.get("dyn_shared_memory_buf") or 0),
        "flags": compiler.flags(kernel),
    }
    source = artifact.kernel_source
    keep_carried(compiler.build, described, args, source[source.index('extern "C"') :], nvcc.get_nvcc_compiler())
