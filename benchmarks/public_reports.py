"""How many of twenty publicly reported faults kassay catches, in suites that were written without their triggers.

public_reports.yaml lists the reports, and reports/ retells each as a kernel with `bug` 0 or 1. A fault is caught if a
variant is a finding with the bug and not without it. A case that needs a GPU is left out where there is none.

Exits with 1 if a fixed kernel did not pass.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml
from driver import FINDINGS, ROOT, Bench, BenchmarkError, Json, cold_bench, command_line, machine, plain_errors, report
from suite_files import load_suite, write_suite

FOLDER = ROOT / "benchmarks"
MODES = {"plain": "as written", "explore": "with --explore", "trigger": "given the trigger"}


@dataclass(frozen=True)
class Outcome:
    """Of one case in one mode."""

    variants: int
    catches: list[Json]
    fixed_failures: list[Json]

    def __str__(self) -> str:
        verdicts = ", ".join(sorted({variant["verdict"] for variant in self.catches}))
        return f"caught ({verdicts})" if self.catches else "missed"


def suite_of(name: str) -> Json:
    return {"name": name} | load_suite(FOLDER / "reports" / f"{name}.yaml")


def with_trigger(suite: Json, trigger: Json) -> Json:
    return suite | {
        "axes": suite["axes"] | trigger.get("axes", {}),
        "args": [arg | trigger.get("args", {}).get(arg["name"], {}) for arg in suite["args"]],
        "reference": trigger.get("reference", suite["reference"]),
    }


def outcome_of(name: str, fixed: Sequence[Json], faulty: Sequence[Json]) -> Outcome:
    fixed = [variant for variant in fixed if variant["suite"] == name]
    faulty = [variant for variant in faulty if variant["suite"] == name]
    failures = [variant for variant in fixed if variant["verdict"] != "pass"]
    catches = [variant for variant in faulty if variant["verdict"] in FINDINGS]
    if failures:
        # Exploring pairs other traits for each form, so a finding that only one form met may be the same alarm.
        passed = {variant["id"].replace("bug=0", "bug=1") for variant in fixed if variant["verdict"] == "pass"}
        catches = [variant for variant in catches if variant["id"] in passed]
    return Outcome(len(faulty), catches, failures)


def run_mode(bench: Bench, cases: Json, mode: str, seed: int) -> dict[str, Outcome]:
    """The two forms run apart, as a user has only one of them."""
    arguments: list[str | Path] = [f"--seed={seed}"]
    if mode == "explore":
        arguments.append("--explore")
    for name, case in cases.items():
        trigger = case.get("trigger", {}) if mode == "trigger" else {}
        arguments.append(write_suite(with_trigger(suite_of(name), trigger), bench.folder / mode))
    fixed, faulty = (bench.sweep(*arguments, f"--set=bug={bug}").variants for bug in (0, 1))
    return {name: outcome_of(name, fixed, faulty) for name in cases}


def table(cases: Json, by_mode: dict[str, dict[str, Outcome]]) -> list[list[object]]:
    rows: list[list[object]] = []
    passing = 0
    for name, case in cases.items():
        failed = [MODES[mode] for mode, outcomes in by_mode.items() if outcomes[name].fixed_failures]
        passing += not failed
        fixed = f"fails {', '.join(failed)}" if failed else "passes"
        rows.append([name, case["fault"], *(str(outcomes[name]) for outcomes in by_mode.values()), fixed])
    caught = [sum(bool(outcome.catches) for outcome in outcomes.values()) for outcomes in by_mode.values()]
    return [*rows, ["all", "", *(f"{count} of {len(cases)}" for count in [*caught, passing])]]


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="run only the cases whose names match")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=list(MODES))
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    has_gpu = bool(machine()["gpus"])
    cases = {
        name: case
        for name, case in yaml.safe_load((FOLDER / "public_reports.yaml").read_text()).items()
        if re.search(options.only, name) and (has_gpu or suite_of(name)["kernel"]["toolchain"] == "host")
    }
    if not cases:
        raise BenchmarkError(f"no case that can run here matches {options.only}")
    with cold_bench(options) as bench:
        by_mode = {mode: run_mode(bench, cases, mode, options.seed) for mode in options.modes}
    header = ["report", "fault", *(MODES[mode] for mode in by_mode), "fixed kernel"]
    details = {mode: {name: vars(one) for name, one in outcomes.items()} for mode, outcomes in by_mode.items()}
    report(options.out, "public_reports", header, table(cases, by_mode), {"seed": options.seed, "modes": details})
    return int(any(one.fixed_failures for outcomes in by_mode.values() for one in outcomes.values()))


if __name__ == "__main__":
    with plain_errors():
        raise SystemExit(main())
