"""Checks runs of the real-bug suites against configs/cases/expected.json, or records expectations from them.

Given no runs, it installs each release that the file names, and makes them.

For each suite and compiler release the file lists rules. A variant's verdict is that of the first rule whose `when`
it meets. Exits with 1 if a verdict differs, and with 3 if some variant has no expectation or was not launched.
"""

from __future__ import annotations

import itertools
import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

from driver import ROOT, BenchmarkError, Json, cold_bench, command_line, load_variants, plain_errors, report
from releases import sweep_releases

Cases = dict[tuple[str, str], list[Json]]
NO_ANSWER = ("compiled", "error", "inconclusive")


def group_variants(runs: list[Path], release: str | None) -> Cases:
    cases: Cases = defaultdict(list)
    for variant in (variant for run in runs for variant in load_variants(run)):
        name = variant["params"].pop("compiler", release)
        if name is None:
            raise BenchmarkError(f"{variant['id']} does not name its compiler's release: give --release")
        cases[variant["suite"], name].append(variant)
    if not cases:
        raise BenchmarkError("the runs hold no variant")
    return dict(sorted(cases.items()))


def read_expected(path: Path) -> Json:
    expected: Json = json.loads(path.read_text())
    if expected.get("version") != 1:
        raise BenchmarkError(f"{path}: version {expected.get('version')} is not the known one, 1")
    return expected


def expected_verdict(rules: list[Json], params: Json) -> str | None:
    met = (rule for rule in rules if all(params.get(axis) == value for axis, value in rule["when"].items()))
    return next((str(rule["verdict"]) for rule in met), None)


def rules_on(axes: tuple[str, ...], variants: list[Json]) -> list[Json] | None:
    """One rule for each combination of these axes' values, or None if they do not decide the verdict."""
    rules: dict[str, Json] = {}
    for variant in variants:
        rule = {"when": {axis: variant["params"].get(axis) for axis in axes}, "verdict": variant["verdict"]}
        if rules.setdefault(json.dumps(rule["when"]), rule) != rule:
            return None
    return list(rules.values())


def infer_rules(variants: list[Json]) -> list[Json]:
    """Rules on as few axes as explain the verdicts. `pass`, or else the commonest verdict, is the default."""
    axes = sorted({axis for variant in variants for axis in variant["params"]})
    varying = [axis for axis in axes if len({json.dumps(one["params"].get(axis)) for one in variants}) > 1]
    counts = Counter(variant["verdict"] for variant in variants)
    default = "pass" if "pass" in counts else counts.most_common(1)[0][0]
    for size in range(len(varying) + 1):
        for subset in itertools.combinations(varying, size):
            if rules := rules_on(subset, variants):
                return [*(rule for rule in rules if rule["verdict"] != default), {"when": {}, "verdict": default}]
    raise BenchmarkError(f"{variants[0]['suite']}: the runs give one variant two verdicts")


def record(expected: Json, cases: Cases) -> None:
    for (suite, release), variants in cases.items():
        for variant in variants:
            if variant["verdict"] in NO_ANSWER:
                raise BenchmarkError(f"{variant['id']} is {variant['verdict']}, which is no expectation")
        expected["cases"].setdefault(suite, {})[release] = infer_rules(variants)


def describe(rules: list[Json]) -> str:
    conditions: defaultdict[str, list[str]] = defaultdict(list)
    for rule in rules[:-1]:
        conditions[rule["verdict"]].append(" and ".join(f"{axis} = {value}" for axis, value in rule["when"].items()))
    parts = [f"{verdict} when {', or '.join(when)}" for verdict, when in conditions.items()]
    return "; otherwise ".join(filter(None, ["; ".join(parts), rules[-1]["verdict"]])) if rules else "not recorded"


def compare(rules: list[Json], variant: Json) -> str:
    verdict = expected_verdict(rules, variant["params"])
    if verdict is None or variant["verdict"] in NO_ANSWER:
        return "unknown"
    return "same" if verdict == variant["verdict"] else "different"


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("runs", nargs="*", type=Path, help="results.json files, or the folders that hold them")
    parser.add_argument("--expected", type=Path, default=ROOT / "configs" / "cases" / "expected.json")
    parser.add_argument("--release", help="the release, for runs that do not name it, such as gcc-12.2.0")
    parser.add_argument("--record", action="store_true", help="replace the expectations of the cases in these runs")
    parser.add_argument("--python", default=sys.executable, help="with no runs: a Python 3.12 whose torch has CUDA")
    parser.add_argument("--only", default="", metavar="REGEX", help="with no runs: only the releases that match")
    options = parser.parse_args()
    fresh = options.record and not options.expected.exists()
    expected: Json = {"version": 1, "cases": {}} if fresh else read_expected(options.expected)
    if options.runs:
        cases = group_variants(options.runs, options.release)
    else:
        with cold_bench(options) as bench:
            cases = sweep_releases(bench, expected, options.python, options.only)
    if options.record:
        record(expected, cases)
        options.expected.write_text(json.dumps(expected, indent=1, sort_keys=True) + "\n")
    rows: list[list[object]] = []
    outcomes: defaultdict[str, list[str]] = defaultdict(list)
    for (suite, release), variants in cases.items():
        rules = expected["cases"].get(suite, {}).get(release, [])
        compared = [compare(rules, variant) for variant in variants]
        for variant, outcome in zip(variants, compared, strict=True):
            outcomes[outcome].append(f"{release}: {variant['id']}: {variant['verdict']}")
        seen = ", ".join(f"{n} {verdict}" for verdict, n in Counter(one["verdict"] for one in variants).items())
        rows.append([suite, release, describe(rules), seen, f"{compared.count('same')} of {len(variants)}"])
    data = {"different": outcomes["different"], "unknown": outcomes["unknown"]}
    report(options.out, "real_bugs", ["case", "release", "expected", "seen", "as expected"], rows, data)
    if outcomes["different"]:
        return 1
    return 3 if outcomes["unknown"] else 0


if __name__ == "__main__":
    with plain_errors():
        raise SystemExit(main())
