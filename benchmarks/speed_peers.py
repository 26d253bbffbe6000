"""The speed rows that set kassay beside another program."""

from __future__ import annotations

import itertools
import json
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import bare_compiles
import yaml
from driver import ROOT, Bench, Json, timed
from figure import Figure, cost, speedup
from suite_files import load_suite, write_suite

PEERS = ROOT / "benchmarks" / "peers"
SMALL = {"m": 67, "n": 53, "k": 131}
SIZES = [{"m": 64, "n": 96, "k": 64}, SMALL, {"m": 256, "n": 256, "k": 256}, {"m": 200, "n": 72, "k": 520}]


def tiles(tiny: bool) -> list[Json]:
    shapes = itertools.product([16, 32, 48, 64], [16, 32, 48, 64], [16, 32])
    return [{"tile_m": m, "tile_n": n, "tile_k": k} for m, n, k in shapes][: 1 if tiny else None]


def write_job(bench: Bench, suite: Json, variants: list[Json]) -> Path:
    """Tells a peer the source and the very variants that kassay ran."""
    path = bench.folder / "job.json"
    job = {"source": suite["kernel"].get("source"), "variants": [variant["params"] for variant in variants]}
    path.write_text(json.dumps(job))
    return path


def pytest_seconds(bench: Bench, test: str, job: Path, workers: int, cache: int) -> float:
    # Other plugins that happen to be installed would only slow pytest down.
    env = {**bench.caches(f"pytest-{cache}"), "BENCHMARK_JOB": str(job), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    parallel = ["-p", "xdist.plugin", "-n", str(workers)] if workers > 1 else []
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *parallel]
    return timed([*command, PEERS / test], env)


def triton_suite(tiny: bool) -> Json:
    types = [{"dtype": "f16", "out_dtype": "f16"}, {"dtype": "bf16", "out_dtype": "f32"}]
    shapes = [{"tile_m": m, "tile_n": n, "tile_k": 32} for m, n in itertools.product([32, 64, 128], repeat=2)]
    stages, shapes = ([1], shapes[:1]) if tiny else ([1, 2, 3], shapes)
    return load_suite("triton/gemm.yaml", warps=[4, 8], stages=stages, types=types, tile=shapes, size=[SIZES[2]])


def beside_pytest(bench: Bench, options: Namespace, suite: Json, test: str, ways: dict[str, list[str]]) -> list[Figure]:
    """`ways` has the flags of each way to run the suite, by its name."""
    arguments = (write_suite(suite, bench.folder), f"--compiler={suite['kernel']['toolchain']}={sys.executable}")
    # The first import after a boot reads from disk, and would count against whoever came first.
    timed([sys.executable, "-c", f"import torch, {suite['kernel']['toolchain']}"], {})
    figures = []
    for caches in ("cold", "warm"):
        sweeps = {
            way: replace(bench, cache=f"cache-{i}").passing_sweep(*arguments, *flags)
            for i, (way, flags) in enumerate(ways.items())
        }
        variants = next(iter(sweeps.values())).variants
        job = write_job(bench, suite, variants)
        # Each cold run has a cache of its own, and the warm ones take the first of those.
        cache_of = {n: n for n in options.pytest_workers}
        if caches == "warm":
            cache_of = dict.fromkeys(options.warm_pytest_workers, options.pytest_workers[0])
        peers = {f"pytest, workers = {n}": pytest_seconds(bench, test, job, n, one) for n, one in cache_of.items()}
        figures += [speedup(f"{len(variants)} {way}, {caches}", one.seconds, peers) for way, one in sweeps.items()]
    return figures


def triton(bench: Bench, options: Namespace) -> list[Figure]:
    ways = {"Triton GEMM variants": [], "Triton GEMM variants under --replay": ["--replay"]}
    return beside_pytest(bench, options, triton_suite(options.tiny), "pytest_triton_gemm.py", ways)


def helion(bench: Bench, options: Namespace) -> list[Figure]:
    sizes = itertools.product([32, 64, 128], [32, 64, 128])
    shapes = [{"tile_m": m, "tile_n": n, "tile_k": 32, "stages": 2} for m, n in sizes][: 1 if options.tiny else None]
    suite = load_suite("helion/gemm.yaml", dtype=["f16", "bf16"], size=[SIZES[2]], tile=shapes)
    return beside_pytest(bench, options, suite, "pytest_helion_gemm.py", {"Helion GEMM variants": []})


def wrapper(bench: Bench, options: Namespace) -> list[Figure]:
    suite = yaml.safe_load((ROOT / "benchmarks/suites/liger_rms_norm.yaml").read_text())
    suite["kernel"]["call"] = str(ROOT / "benchmarks/suites" / suite["kernel"]["call"])
    suite["reference"]["python"] = str(ROOT / "benchmarks/suites" / suite["reference"]["python"])
    suite["axes"]["width"] = suite["axes"]["width"][: 1 if options.tiny else None]
    return beside_pytest(bench, options, suite, "pytest_liger_rms_norm.py", {"variants of Liger's RMS norm": []})


def kernel_tuner(bench: Bench, options: Namespace) -> list[Figure]:
    suite = load_suite(
        "cuda/gemm_simt.yaml", threads=[128, 256], dtype=["f32", "f16"], tile=tiles(options.tiny), size=SIZES
    )
    sweep = bench.passing_sweep(write_suite(suite, bench.folder))
    job = write_job(bench, suite, sweep.variants)
    seconds = timed([sys.executable, PEERS / "kernel_tuner_gemm.py", job, options.tuner_backend], bench.caches("tuner"))
    work = f"{len(sweep.variants)} CUDA GEMM variants ({len(SIZES)} sizes a binary), cold"
    return [speedup(work, sweep.seconds, {f"Kernel Tuner, {options.tuner_backend}": seconds})]


def cuda_compiles(bench: Bench, options: Namespace) -> list[Figure]:
    padded = [{**tile, "tile_k": tile["tile_k"] + extra} for tile in tiles(options.tiny) for extra in (-8, -4, 0, 4)]
    suite = load_suite("cuda/gemm_simt.yaml", threads=[32, 64, 128, 256], dtype="f32", tile=padded, size=[SMALL])
    sweep = bench.passing_sweep(write_suite(suite, bench.folder))
    bare = bare_compiles.nvrtc_seconds(bench, suite, sweep.variants)
    return [cost(f"{len(sweep.variants)} CUDA binaries, cold", sweep.seconds, "NVRTC alone", bare)]


def host_compiles(bench: Bench, options: Namespace) -> list[Figure]:
    # The sweep grows with the cores, so that start-up weighs the same on a large machine.
    threads = list(range(1, 5))
    depths = range(8, 8 + max(bench.jobs // 4, 1))
    shapes = [{**tile, "tile_k": depth} for tile in tiles(options.tiny)[::2] for depth in depths]
    suite = load_suite("host/gemm.yaml", threads=threads, dtype="f32", tile=shapes, size=[SMALL])
    path = write_suite(suite, bench.folder)
    cold, warm = bench.passing_sweep(path), bench.passing_sweep(path)
    bare = bare_compiles.host_seconds(bench, suite, cold.variants)
    work = f"{len(cold.variants)} host binaries"
    return [
        cost(f"{work}, cold", cold.seconds, "c++ alone", bare),
        speedup(f"{work}, warm", warm.seconds, {"its cold run": cold.seconds}),
    ]
