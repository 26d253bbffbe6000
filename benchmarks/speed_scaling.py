"""The speed rows that set kassay against itself."""

from __future__ import annotations

import contextlib
import tempfile
import time
from argparse import Namespace
from pathlib import Path

import psutil
from driver import ROOT, Bench, BenchmarkError, load_variants, require_passes
from figure import Figure, cost
from suite_files import load_suite, write_suite


def saxpy(bench: Bench, count: int, n: int) -> Path:
    """A suite of `count` variants: up to 100, or a multiple of 100."""
    units = list(range(1, min(count, 100) + 1))
    suite = load_suite(
        ROOT / "benchmarks/suites/saxpy.yaml", units=units, hundreds=list(range(count // len(units))), n=n
    )
    return write_suite(suite, bench.folder)


def warm_seconds(bench: Bench, count: int, n: int) -> float:
    """The compile is done beforehand: a fixed cost would flatter the ratio."""
    bench.passing_sweep(saxpy(bench, 1, 256))
    return bench.passing_sweep(saxpy(bench, count, n)).seconds


def variants(bench: Bench, options: Namespace) -> list[Figure]:
    count = 10 if options.tiny else 2_000
    few, many = (warm_seconds(bench, each, 256) for each in (count, 10 * count))
    return [cost(f"{10 * count:,} small variants", many, f"{count:,} variants", few)]


def elements(bench: Bench, options: Namespace) -> list[Figure]:
    n = 1_000 if options.tiny else 1_000_000
    small, large = (warm_seconds(bench, 1, each) for each in (n, 10 * n))
    return [cost(f"an elementwise kernel on {10 * n:,} elements", large, f"{n:,} elements", small)]


def tree_bytes(root: psutil.Process) -> int:
    """The memory of a process and its descendants, with shared pages counted once."""
    total = 0
    with contextlib.suppress(psutil.NoSuchProcess):
        for process in [root, *root.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss
    return total


def peak_memory(bench: Bench, work: str, *arguments: str | Path) -> Figure:
    out = Path(tempfile.mkdtemp(prefix="run-", dir=bench.folder))
    command = bench.command(out, *arguments)
    start = time.perf_counter()
    peak = 0
    with (bench.folder / "log").open("w") as log:
        process = psutil.Popen(command, stdout=log, stderr=log)
        while process.poll() is None:
            peak = max(peak, tree_bytes(process))
            time.sleep(0.05)
    seconds = time.perf_counter() - start
    if process.returncode != 0:
        raise BenchmarkError(f"kassay exited with {process.returncode}: {(bench.folder / 'log').read_text()[-2000:]}")
    require_passes(load_variants(out))
    return Figure(f"peak memory of {work}, all processes, sampled", seconds, "", peak / 2**20, " MiB")


def memory(bench: Bench, options: Namespace) -> list[Figure]:
    count = 200 if options.tiny else 100_000
    return [peak_memory(bench, f"{count:,} small variants", saxpy(bench, count, 256))]


def memory_limit(bench: Bench, options: Namespace) -> list[Figure]:
    n = 64 if options.tiny else 4096
    tile = [{"threads": 1, "tile_columns": 256}]
    softmax = load_suite("host/softmax.yaml", dtype="f32", tile=tile, size=[{"rows": n, "columns": n}])
    attention = load_suite(ROOT / "benchmarks/suites/attention.yaml", n=n)
    rows = [(f"a {n} x {n} softmax", softmax, "1GB"), (f"a causal attention of {n} steps", attention, "200MB")]
    return [
        peak_memory(bench, f"{work} under --memory {limit}", write_suite(suite, bench.folder), f"--memory={limit}")
        for work, suite, limit in rows
    ]


def large_gemm(bench: Bench, options: Namespace) -> list[Figure]:
    side = 256 if options.tiny else 8192
    tile = [{"tile_m": 64, "tile_n": 64, "tile_k": 64}]
    size = [{"m": side, "n": side, "k": side}]
    suite = load_suite("cuda/gemm_int4.yaml", threads=256, out_dtype="f32", tile=tile, size=size)
    seconds = bench.passing_sweep(write_suite(suite, bench.folder)).seconds
    work = f"a {side}-cubed bf16 x int4 GEMM, cold, every kind of input"
    return [Figure(work, seconds, "", seconds, " s")]
