"""Says how to launch a compiled Triton kernel with no Triton."""

import re
from typing import Any

from kassay_adapter.dtypes import DTYPES
from kassay_adapter.plans import NoPlan, constant
from kassay_adapter.request import Arg, Build, Json

from kassay.toolchains.triton.jit import Launch

_SCALARS = {"fp64": "f64", "fp32": "f32", "fp16": "f16", "i1": "u8", "u1": "u8"}
_NEEDS_TRITONS_LAUNCHER = {
    "global_scratch_size": "it needs global scratch memory",
    "profile_scratch_size": "it needs scratch memory for profiling",
    "tensordesc_meta": "it takes tensor descriptors",
    "launch_cooperative_grid": "it needs a cooperative launch",
    "launch_pdl": "it needs a programmatic dependent launch",
    "instrumentation_mode": "it is instrumented",
}


def _require_plain_launch(build: Build, launch: Launch) -> None:
    metadata = launch.compiled.metadata
    if build.kernel.target != "cuda":
        raise NoPlan(f"kassay cannot launch kernels for {build.kernel.target}")
    if launch.function.pre_run_hooks:
        raise NoPlan("it has a pre-run hook")
    if metadata.num_ctas != 1 or tuple(getattr(metadata, "cluster_dims", (1, 1, 1))) != (1, 1, 1):
        raise NoPlan("it runs in clusters")
    for setting, reason in _NEEDS_TRITONS_LAUNCHER.items():
        if getattr(metadata, setting, None):
            raise NoPlan(reason)


def _parameter(kind: Any, name: str, value: Any, arg: Arg | None) -> Json:
    """`kind` is the type in Triton's signature; `arg` is the suite's arg, if the value still is that arg's."""
    if isinstance(kind, str) and kind.startswith("*") and arg is not None and arg.is_tensor:
        return {"arg": arg.name}
    dtype = _SCALARS.get(kind, kind) if isinstance(kind, str) else None
    if dtype not in DTYPES or not isinstance(value, int | float):
        raise NoPlan(f"`{name}` is neither one of the suite's tensors nor a number")
    if arg is not None and arg.dtype != "bool":
        return {"arg": arg.name, "dtype": dtype}
    return constant(dtype, int(value) if isinstance(value, bool) else value)


def _hidden_parameters(compiled: Any, visible: int) -> list[Json]:
    """Null scratch pointers. How many depends on the release, so the PTX is asked."""
    declaration = re.search(rf"\.entry\s+{re.escape(compiled.name)}\s*\((.*?)\)", compiled.asm["ptx"], re.DOTALL)
    widths = re.findall(r"\.param\s+\.[a-z](\d+)", declaration.group(1)) if declaration else []
    scratch = sum(hasattr(compiled.metadata, f"{kind}_scratch_size") for kind in ("global", "profile"))
    if widths[visible:] != ["64"] * scratch:
        raise NoPlan(f"its PTX has {len(widths)} parameters, where {visible + scratch} were expected")
    return [constant("u64", 0)] * scratch


def plan(build: Build, launch: Launch, args: dict[str, Arg], given: dict[str, Any]) -> Json:
    """`args` and `given` hold, by parameter name, the suite's arg and the value that stood for it."""
    _require_plain_launch(build, launch)
    compiled = launch.compiled
    params = []
    for name, kind in compiled.src.signature.items():
        if kind != "constexpr":
            value = launch.values[name]
            untouched = name in args and value is given[name]  # a heuristic may have replaced it
            params.append(_parameter(kind, name, value, args[name] if untouched else None))
    params += _hidden_parameters(compiled, len(params))
    (build.out / "kernel.cubin").write_bytes(compiled.asm["cubin"])
    return {
        "kind": "cubin",
        "file": "kernel.cubin",
        "entry": compiled.name,
        "grid": [*(build.kernel.grid or ()), 1, 1][:3],
        "block": [compiled.metadata.num_warps * compiled.metadata.target.warp_size, 1, 1],
        "shared_bytes": compiled.metadata.shared,
        "params": params,
    }
