"""kassay's speed beside its peers and against itself, as whole programs on the same variants.

Every row starts from empty caches. A row that fails is reported, the others still run, and the exit status is 2.
"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable
from dataclasses import asdict

import speed_peers
import speed_references
import speed_scaling
from driver import Bench, BenchmarkError, cold_bench, command_line, plain_errors, report
from figure import Figure

ROWS: dict[str, Callable[[Bench, argparse.Namespace], list[Figure]]] = {
    "triton": speed_peers.triton,
    "helion": speed_peers.helion,
    "wrapper": speed_peers.wrapper,
    "kernel-tuner": speed_peers.kernel_tuner,
    "cuda-compiles": speed_peers.cuda_compiles,
    "host-compiles": speed_peers.host_compiles,
    "variants": speed_scaling.variants,
    "elements": speed_scaling.elements,
    "memory": speed_scaling.memory,
    "memory-limit": speed_scaling.memory_limit,
    "large-gemm": speed_scaling.large_gemm,
    "rms-norm": speed_references.rms_norm,
    "attention": speed_references.attention,
    "recurrence": speed_references.recurrence,
}


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--pytest-workers", nargs="+", type=int, default=[4, 16], help="the best of these counts")
    parser.add_argument("--warm-pytest-workers", nargs="+", type=int, default=[1, 4], help="and of these, when warm")
    parser.add_argument("--tuner-backend", choices=["cupy", "nvcuda"], default="cupy")
    parser.add_argument("--shrink", type=int, default=1, help="divides the 4096 of rms-norm and attention")
    parser.add_argument("--target", choices=["cuda", "cpu"], default="cuda", help="of the rows for references")
    parser.add_argument("--tiny", action="store_true", help="try the script on tiny sweeps; the figures mean nothing")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or a torch that has no .pyc files is compiled at each import
    figures: list[Figure] = []
    failures: dict[str, str] = {}
    for name in options.rows:
        try:
            with cold_bench(options) as bench:
                measured = ROWS[name](bench, options)
        except (BenchmarkError, OSError) as error:
            failures[name] = str(error)
            print(f"error: {name}: {error}", file=sys.stderr)
            continue
        figures += measured
        # The table comes last, and a time limit may strike before it.
        print(name, *(figure.cells() for figure in measured), file=sys.stderr)
    data = {"jobs": options.jobs, "tiny": options.tiny, "figures": list(map(asdict, figures)), "failures": failures}
    report(options.out, "speed", Figure.HEADER, [figure.cells() for figure in figures], data)
    return 2 if failures else 0


if __name__ == "__main__":
    with plain_errors():
        raise SystemExit(main())
