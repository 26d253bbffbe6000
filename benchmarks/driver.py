"""What every benchmark shares: its command line, running kassay, and writing its table."""

from __future__ import annotations

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
FINDINGS = ("wrong", "flaky", "crash", "timeout", "compile-assert", "compile-error")
CORES = len(os.sched_getaffinity(0))

Json = dict[str, Any]


class BenchmarkError(Exception):
    """The measurement cannot be trusted, so no figure is given."""


def command_line(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kassay", type=Path, default=ROOT / "build" / "kassay", help="the program to measure")
    parser.add_argument("--out", type=Path, default=Path("kassay-out/benchmarks"), help="where the table is written")
    parser.add_argument("--jobs", type=int, default=CORES, help="cores for kassay and for its peers")
    return parser


def timed(command: Sequence[str | Path], env: Mapping[str, str], accept: Sequence[int] = (0,)) -> float:
    """Runs a whole program and returns its wall time in seconds."""
    start = time.perf_counter()
    done = subprocess.run(command, env={**os.environ, **env}, capture_output=True, text=True, errors="replace")
    seconds = time.perf_counter() - start
    if done.returncode not in accept:
        words = " ".join(map(str, command))[:300]
        raise BenchmarkError(f"{words} exited with {done.returncode}:\n{(done.stdout + done.stderr)[-2000:]}")
    return seconds


def load_variants(run: Path) -> list[Json]:
    """The variants of a results.json, or of the one in a run's folder."""
    path = run / "results.json" if run.is_dir() else run
    results = json.loads(path.read_text())
    if results.get("schema") != 1:
        raise BenchmarkError(f"{path}: schema {results.get('schema')} is not the known one, 1")
    return list(results["variants"])


@dataclass(frozen=True)
class Sweep:
    folder: Path
    seconds: float
    variants: list[Json]


@dataclass(frozen=True)
class Bench:
    """The program under measurement and a scratch folder. Every compiler's cache starts empty in that folder."""

    kassay: Path
    jobs: int
    folder: Path
    cache: str = "cache"

    def caches(self, owner: str) -> dict[str, str]:
        names = ("TRITON_CACHE_DIR", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH", "TORCHINDUCTOR_CACHE_DIR")
        return {name: str(self.folder / f"{owner}-{name.lower()}") for name in names}

    def command(self, out: Path, *arguments: str | Path) -> list[str | Path]:
        return [
            self.kassay,
            "run",
            *arguments,
            "--out",
            out,
            "--cache",
            self.folder / self.cache,
            f"--jobs={self.jobs}",
        ]

    def sweep(self, *arguments: str | Path) -> Sweep:
        out = Path(tempfile.mkdtemp(prefix="run-", dir=self.folder))
        seconds = timed(self.command(out, *arguments), self.caches("kassay"), accept=(0, 1, 3))
        return Sweep(out, seconds, load_variants(out))

    def passing_sweep(self, *arguments: str | Path) -> Sweep:
        sweep = self.sweep(*arguments)
        require_passes(sweep.variants)
        return sweep


def require_passes(variants: Sequence[Json]) -> None:
    """A sweep that skipped or failed work says nothing about speed."""
    for variant in variants:
        if variant["verdict"] != "pass":
            raise BenchmarkError(f"{variant['id']} is {variant['verdict']}: {variant.get('detail', '')}")


@contextmanager
def cold_bench(options: argparse.Namespace) -> Iterator[Bench]:
    if not os.access(options.kassay, os.X_OK):
        raise BenchmarkError(f"{options.kassay} is not a program: build it, or give --kassay")
    with tempfile.TemporaryDirectory(prefix="kassay-benchmark-") as folder:
        yield Bench(options.kassay.resolve(), options.jobs, Path(folder))


def machine() -> Json:
    try:
        query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
        gpus = subprocess.run(query, capture_output=True, text=True).stdout.splitlines()
    except FileNotFoundError:
        gpus = []
    return {"cores": CORES, "system": platform.platform(), "gpus": gpus}


def report(out: Path, name: str, header: Sequence[str], rows: Sequence[Sequence[object]], data: Json) -> None:
    """Prints the table, and writes it with its data to `out`/`name`.json."""
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(" ".join(str(cell).split()).replace("|", "\\|") for cell in row) + " |")
    out.mkdir(parents=True, exist_ok=True)
    document = {"version": 1, "machine": machine(), "header": header, "rows": rows, **data}
    (out / f"{name}.json").write_text(json.dumps(document, indent=1) + "\n")


@contextmanager
def plain_errors() -> Iterator[None]:
    """Ends the program with status 2 and one message, not a traceback."""
    try:
        yield
    except (BenchmarkError, OSError, json.JSONDecodeError) as error:
        print(f"error: {error}", file=sys.stderr)
        raise SystemExit(2) from error
