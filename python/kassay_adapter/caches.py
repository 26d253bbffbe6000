"""Keeps the compilers' own caches from serving what another revision compiled."""

import os

from .installed import scratch_folder

_FOLDERS = {
    "TRITON_CACHE_DIR": "triton",
    "TORCHINDUCTOR_CACHE_DIR": "inductor",
    "HELION_CACHE_DIR": "helion",
    "TILELANG_CACHE_DIR": "tilelang",
    "CUTE_DSL_CACHE_DIR": "cute",
    "TMPDIR": "tmp",  # inductor keeps precompiled headers there, and TileLang leaves its libraries behind
}
_STORES_ELSEWHERE = ("TRITON_CACHE_MANAGER", "TRITON_REMOTE_CACHE_BACKEND", "HELION_REMOTE_CACHE_BACKEND")
_SWITCHES = {
    # TileLang's key leaves out its Python passes, its headers and nvcc.
    "TILELANG_DISABLE_CACHE": "1",
    "TILELANG_AUTO_TUNING_DISABLE_CACHE": "1",
    # The keys of torch's graph caches leave out what is inside a custom operator.
    "TORCHINDUCTOR_FX_GRAPH_CACHE": "0",
    "TORCHINDUCTOR_AUTOGRAD_CACHE": "0",
    "TORCHINDUCTOR_FX_GRAPH_REMOTE_CACHE": "0",
    "TORCHINDUCTOR_AUTOGRAD_REMOTE_CACHE": "0",
    "TORCHINDUCTOR_AUTOTUNE_REMOTE_CACHE": "0",
    "TORCHINDUCTOR_BUNDLED_AUTOTUNE_REMOTE_CACHE": "0",
    # These would make one variant's code depend on the sizes of the others.
    "TORCH_DYNAMO_AUTOMATIC_DYNAMIC_LOCAL_PGO": "0",
    "TORCH_DYNAMO_AUTOMATIC_DYNAMIC_REMOTE_PGO": "0",
}


def isolate() -> None:
    """Call before importing a compiler. A wrapper may use any of them, whatever its toolchain."""
    os.environ.update({variable: scratch_folder(name) for variable, name in _FOLDERS.items()})
    os.environ.update(_SWITCHES)
    for variable in _STORES_ELSEWHERE:
        os.environ.pop(variable, None)
    if os.environ.get("KASSAY_KERNELS"):
        os.environ["TRITON_CACHE_MANAGER"] = "kassay_adapter.kept_kernels:KeptKernels"
    # kassay's workers fill the cores already, and inductor would start a process for each core under each.
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
