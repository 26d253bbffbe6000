"""The speed rows for torch references with gradients, on every kind of input."""

from __future__ import annotations

import sys
from argparse import Namespace

from driver import ROOT, Bench, Json
from figure import Figure
from suite_files import write_suite

LAYERS = ROOT / "benchmarks/suites/layers.py"


def cold_and_warm(bench: Bench, options: Namespace, name: str, inputs: dict[str, list[int]]) -> list[Figure]:
    """The output has the shape of the first input."""
    first = next(iter(inputs.values()))
    outputs = {"y": first} | {f"d{arg}": shape for arg, shape in inputs.items()}
    given = inputs | {"dy": first}
    args: list[Json] = [{"name": arg, "dtype": "f32", "shape": shape} for arg, shape in given.items()]
    for place, (arg, shape) in enumerate(outputs.items()):
        args.append({"name": arg, "dtype": "f32", "shape": shape, "role": "out", "returned": place})
    suite = {
        "name": name,
        "kernel": {"toolchain": "torch", "call": f"{LAYERS}:{name}", "target": options.target},
        "args": args,
        "reference": {"python": f"{LAYERS}:{name}"},
    }
    arguments = (write_suite(suite, bench.folder), f"--compiler=torch={sys.executable}")
    work = f"{name} of {' x '.join(map(str, first))} with gradients"
    # The cache keeps no bounds of tensors as large as those that a GPU is for.
    runs = ("cold", "warm") if options.target == "cpu" else ("cold",)
    times = {run: bench.passing_sweep(*arguments).seconds for run in runs}
    return [Figure(f"{work}, {run}", seconds, "", seconds, " s") for run, seconds in times.items()]


def rms_norm(bench: Bench, options: Namespace) -> list[Figure]:
    side = 4096 // options.shrink
    return cold_and_warm(bench, options, "rms_norm", {"x": [side, side], "w": [side]})


def attention(bench: Bench, options: Namespace) -> list[Figure]:
    return cold_and_warm(bench, options, "attention", {name: [8, 4096 // options.shrink, 64] for name in "qkv"})


def recurrence(bench: Bench, options: Namespace) -> list[Figure]:
    shape = [4 if options.tiny else 128, 256]
    return cold_and_warm(bench, options, "recurrence", {"x": shape, "gate": shape})
