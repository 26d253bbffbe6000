"""`kassay blame` on real bugs whose layer is known from elsewhere. Most need a GPU, and Python 3.12 with torch.

Each case is run and blamed in a process of its own, so with --jobs above 1 they share the cores.
"""

from __future__ import annotations

import argparse
import json
import re
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from driver import CORES, ROOT, Bench, Json, cold_bench, command_line, plain_errors, report, timed
from releases import options_for


@dataclass(frozen=True)
class Case:
    suite: str
    release: str  # empty for the machine's own compiler
    layer: str
    only: str = "True"
    compile_only: bool = False


OLD, NEW = "tilelang-0.1.11", "tilelang-0.1.16"
CASES = [
    Case("gla_backward", OLD, "tilelang", "dtype == 'f16' and threads == 256"),
    Case("narrow_b", OLD, "tilelang", "dtype == 'f16'"),
    *(Case(f"tilelang_{n}", OLD, "tilelang") for n in (2522, 2536, 2537, 2542, 2593, 2651, 3219, 3228, 3266)),
    *(Case(f"tilelang_{n}", NEW, "tilelang") for n in (2483, 2963)),
    Case("ptxas_largest_size", "", "ptxas"),
    Case("triton_7749", "triton-3.6.0", "triton"),
    Case("narrow_b", NEW, "tilelang", "dtype == 'f16'", compile_only=True),
    *(Case(f"tilelang_{n}", NEW, "tilelang", compile_only=True) for n in (2542, 2593, 3266)),
    Case("triton_7817", "triton-3.6.0", "triton", compile_only=True),
    Case("triton_11600", "triton-3.6.0", "triton", compile_only=True),
    Case("helion_452", "helion-1.4.0", "helion", compile_only=True),
    Case("gcc_110381", "gcc-12.2.0", "host"),
]


def choosing(release: str, options: argparse.Namespace, folder: Path) -> list[str]:
    name = release.partition("-")[0]
    if not release:
        return []
    if options.releases and name != "gcc":
        return [f"--compiler={name}={options.python}", f"--env=PYTHONPATH={options.releases.resolve() / release}"]
    return options_for(release, options.python, folder)


def blame(bench: Bench, case: Case, options: argparse.Namespace) -> Json:
    """What it says of the case's first finding."""
    mode = ["--compile-only"] if case.compile_only else []
    suite = ROOT / "configs" / "cases" / f"{case.suite}.yaml"
    sweep = bench.sweep(suite, f"--only={case.only}", *mode, *choosing(case.release, options, bench.folder))
    signature = next((variant["signature"] for variant in sweep.variants if variant["signature"]), None)
    finding = {"layer": "no finding", "seconds": 0.0}
    if signature:
        out = Path(tempfile.mkdtemp(dir=bench.folder))
        words: list[str | Path] = [
            "blame",
            sweep.folder,
            "--out",
            out,
            f"--signature={signature}",
            f"--jobs={bench.jobs}",
        ]
        seconds = timed([bench.kassay, *words, f"--budget={options.budget}"], {}, accept=(0, 3))
        finding = json.loads((out / "blame.json").read_text())["findings"][0] | {"seconds": seconds}
    print(case.suite, case.release, json.dumps(finding), file=sys.stderr)
    return finding


def main() -> None:
    parser = command_line(__doc__)
    parser.set_defaults(jobs=1)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--only", default="", metavar="REGEX", help="only the cases whose `suite release` matches")
    parser.add_argument("--releases", type=Path, help="a folder of installed releases, such as tilelang-0.1.11")
    parser.add_argument("--budget", type=float, default=300, help="seconds for one blame")
    options = parser.parse_args()
    cases = [case for case in CASES if re.search(options.only, f"{case.suite} {case.release}")]
    with cold_bench(options) as whole, ThreadPoolExecutor(options.jobs) as pool:
        bench = replace(whole, jobs=max(CORES // options.jobs, 1))
        findings = list(pool.map(lambda case: blame(bench, case, options), cases))
    keys = ["layer", "pass", "workaround", "fixed_in"]
    rows = [
        [case.suite, case.release, case.layer, *(found.get(key) or "" for key in keys), f"{found['seconds']:.0f}"]
        for case, found in zip(cases, findings, strict=True)
    ]
    report(options.out, "blame", ["case", "release", "true layer", *keys, "seconds"], rows, {"findings": findings})
    right = sum(case.layer == found["layer"] for case, found in zip(cases, findings, strict=True))
    median = statistics.median(found["seconds"] for found in findings)
    print(f"{right} of {len(cases)} layers are right; the median takes {median:.0f} s")


if __name__ == "__main__":
    with plain_errors():
        main()
