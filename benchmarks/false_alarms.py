"""How often kassay fails a correct kernel. A run is one variant under one seed; seeds are added until --runs is met.

Exits with 1 if there was a false alarm, and with 3 if some run gave no answer.
"""

from __future__ import annotations

import sys
from collections import Counter, defaultdict
from collections.abc import Callable

from driver import FINDINGS, ROOT, Bench, Json, cold_bench, command_line, plain_errors, report
from suite_files import load_suite, write_suite

LONG_PRODUCTS = [{"m": 33, "n": 40, "k": 4096}, {"m": 17, "n": 24, "k": 16384}]
LONG_ROWS = [{"rows": 3, "columns": 16384}]


def with_long_sums(suite: Json) -> Json:
    """Adds sizes at which rounding errors have the most room to grow."""
    sizes = suite["axes"].get("size", [{}])
    for extra in (LONG_PRODUCTS, LONG_ROWS):
        if sizes[0].keys() == extra[0].keys():
            suite["axes"]["size"] = sizes + extra
    return suite


def bundled(toolchain: str) -> list[Json]:
    return [with_long_sums(load_suite(path)) for path in sorted((ROOT / "configs" / toolchain).glob("*.yaml"))]


GROUPS: dict[str, Callable[[], list[Json]]] = {
    "host": lambda: bundled("host"),
    "cuda": lambda: bundled("cuda"),
    "cublas": lambda: [load_suite(ROOT / "benchmarks" / "suites" / "cublas.yaml")],
    "triton": lambda: [with_long_sums(load_suite("triton/gemm.yaml", stages=3))],
}


def sweep_seeds(bench: Bench, suites: list[Json], runs: int, first_seed: int) -> list[Json]:
    paths = [write_suite(suite, bench.folder / "suites") for suite in suites]
    replay = ["--replay"] if any(suite["kernel"]["toolchain"] == "triton" for suite in suites) else []
    variants: list[Json] = []
    seed = first_seed
    while len(variants) < runs:
        variants += [{**one, "seed": seed} for one in bench.sweep(*paths, *replay, f"--seed={seed}").variants]
        print(f"to seed {seed}:", dict(Counter(one["verdict"] for one in variants)), file=sys.stderr)
        seed += 1
    return variants


def row(name: str, verdicts: Counter[str]) -> list[object]:
    alarms = sum(verdicts[verdict] for verdict in FINDINGS)
    return [name, verdicts.total(), verdicts["pass"], alarms, verdicts.total() - verdicts["pass"] - alarms]


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1, help="the first seed")
    options = parser.parse_args()
    suites = [suite for group in options.groups for suite in GROUPS[group]()]
    with cold_bench(options) as bench:
        variants = sweep_seeds(bench, suites, max(options.runs, 1), options.seed)
    by_suite: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for variant in variants:
        by_suite[variant["suite"]][variant["verdict"]] += 1
    rows = [row(name, verdicts) for name, verdicts in by_suite.items()]
    rows.append(row("all", sum(by_suite.values(), Counter())))
    others = [variant for variant in variants if variant["verdict"] != "pass"]
    data = {"seeds": sorted({variant["seed"] for variant in variants}), "not_passed": others}
    report(options.out, "false_alarms", ["suite", "runs", "passed", "false alarms", "no answer"], rows, data)
    if any(variant["verdict"] in FINDINGS for variant in others):
        return 1
    return 3 if others else 0


if __name__ == "__main__":
    with plain_errors():
        raise SystemExit(main())
