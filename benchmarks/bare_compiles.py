"""The compiles of a sweep with no harness round them, on all cores."""

from __future__ import annotations

import ctypes
import multiprocessing
import os
import shutil
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache
from pathlib import Path

from driver import Bench, BenchmarkError, Json, timed

HOST_FLAGS = ["-std=c++20", "-O2", "-shared", "-fPIC", "-pthread"]
# As in kassay. With its cache on, NVRTC starts the driver, which would slow the baseline.
NVRTC_FLAGS = ["-std=c++17", "-arch=sm_90a", "--no-cache"]


def macros(suite: Json, variant: Json) -> list[str]:
    """Only f32 is spelt out: any other dtype needs a header."""
    values = {name: variant["params"][axis] for name, axis in suite["kernel"]["params"].items()}
    return [f"-D{name}={'float' if value == 'f32' else value}" for name, value in values.items()]


def host_seconds(bench: Bench, suite: Json, variants: list[Json]) -> float:
    commands = [
        ["c++", *HOST_FLAGS, *macros(suite, variant), suite["kernel"]["source"], "-o", bench.folder / f"bare-{i}.so"]
        for i, variant in enumerate(variants)
    ]
    start = time.perf_counter()
    with ThreadPoolExecutor(bench.jobs) as pool:
        list(pool.map(lambda command: timed(command, {}), commands))
    return time.perf_counter() - start


@cache
def nvrtc() -> ctypes.CDLL:
    toolkit = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve().parent.parent
    beside_nvcc = sorted(toolkit.glob("lib64/libnvrtc.so*"))
    return ctypes.CDLL(str(beside_nvcc[0]) if beside_nvcc else "libnvrtc.so")


def nvrtc_compile(source: bytes, flags: list[str]) -> None:
    program = ctypes.c_void_p()
    nvrtc().nvrtcCreateProgram(ctypes.byref(program), source, b"kernel.cu", 0, None, None)
    options = (ctypes.c_char_p * len(flags))(*(flag.encode() for flag in flags))
    status = nvrtc().nvrtcCompileProgram(program, len(flags), options)
    nvrtc().nvrtcDestroyProgram(ctypes.byref(program))
    if status != 0:
        raise BenchmarkError(f"NVRTC gave status {status} for {' '.join(flags)}")


def use_environment(variables: dict[str, str]) -> None:
    os.environ.update(variables)


def nvrtc_seconds(bench: Bench, suite: Json, variants: list[Json]) -> float:
    """Processes, not threads: NVRTC's threads wait for each other."""
    source = Path(suite["kernel"]["source"]).read_bytes()
    flags = [NVRTC_FLAGS + macros(suite, variant) for variant in variants]
    start = time.perf_counter()
    fork = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(bench.jobs, fork, use_environment, (bench.caches("bare"),)) as pool:
        list(pool.map(nvrtc_compile, [source] * len(flags), flags))
    return time.perf_counter() - start
