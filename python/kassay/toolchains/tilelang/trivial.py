"""What any working TileLang compiles."""

import inspect
from typing import Any

import tilelang.language as T
from tilelang import tvm


def copy() -> Any:
    # Older releases must be told that a kernel has no threads.
    must_say_cpu = tvm.target.Target.current().kind.name == "c" and "is_cpu" in inspect.signature(T.Kernel).parameters
    launch = {"is_cpu": True} if must_say_cpu else {}

    @T.prim_func  # type: ignore[untyped-decorator,unused-ignore]
    def main(x: T.Tensor((64,), "float32"), y: T.Tensor((64,), "float32")) -> None:  # type: ignore[valid-type]
        with T.Kernel(64, **launch) as block:
            y[block] = x[block]

    return main
