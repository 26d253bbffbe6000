"""How many planted faults kassay finds, beside allclose at 1e-2 and torch.testing.assert_close's defaults.

A judge finds a mutant if it fails any of the mutant's variants. The peers see one launch of the same variants, on one
standard-normal draw. The unchanged kernels run too: the last row counts the correct variants that each judge rejects.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

from driver import Bench, BenchmarkError, Sweep, cold_bench, command_line, plain_errors, report
from mutants import TOOLCHAINS, UNCHANGED, Mutant, read_tables
from peer_checks import PEERS, judge_variant

JUDGES = ("kassay", *PEERS)
FOUND = ("wrong", "flaky", "crash", "timeout")


@dataclass
class Outcome:
    mutant: Mutant
    verdicts: Counter[str] = field(default_factory=Counter)
    rejections: Counter[str] = field(default_factory=Counter)


def require_launches(sweep: Sweep) -> None:
    """A mutant that does not compile is a fault of its table, and must not count as found."""
    for variant in sweep.variants:
        if variant["verdict"] not in (*FOUND, "pass", "inconclusive"):
            raise BenchmarkError(f"{variant['id']} is {variant['verdict']}: {variant.get('detail', '')}")


def judge(bench: Bench, mutants: list[Mutant], seed: int) -> list[Outcome]:
    suites = [mutant.write(bench.folder / "mutants") for mutant in mutants]
    outcomes = {mutant.name: Outcome(mutant) for mutant in mutants}
    defaults = bench.sweep(*suites, f"--seed={seed}")
    require_launches(defaults)
    for variant in defaults.variants:
        outcome = outcomes[variant["suite"]]
        outcome.verdicts[variant["verdict"]] += 1
        outcome.rejections["kassay"] += variant["verdict"] in FOUND
    one_draw = bench.sweep(*suites, f"--seed={seed}", "--inputs=normal", "--launches=1", "--dump-all")
    require_launches(one_draw)
    for variant in one_draw.variants:
        outcome = outcomes[variant["suite"]]
        outcome.rejections.update(judge_variant(one_draw.folder, variant, outcome.mutant.suite))
    return list(outcomes.values())


def found_counts(outcomes: list[Outcome]) -> list[int]:
    return [sum(outcome.rejections[name] > 0 for outcome in outcomes) for name in JUDGES]


def table(faulty: list[Outcome], controls: list[Outcome]) -> list[list[object]]:
    rows: list[list[object]] = []
    for fault_class in sorted({outcome.mutant.fault_class for outcome in faulty}):
        members = [outcome for outcome in faulty if outcome.mutant.fault_class == fault_class]
        rows.append([fault_class, len(members), *found_counts(members)])
    rows.append(["all", len(faulty), *(f"{count} ({count / len(faulty):.1%})" for count in found_counts(faulty))])
    variants = sum(outcome.verdicts.total() for outcome in controls)
    alarms = (sum(outcome.rejections[name] for outcome in controls) for name in JUDGES)
    rows.append(["correct variants rejected", variants, *alarms])
    return rows


def select(toolchains: list[str], pattern: str) -> list[Mutant]:
    """The mutants whose names match, with the controls of their suites."""
    every = [mutant for toolchain in toolchains for mutant in read_tables(toolchain)]
    chosen = [mutant for mutant in every if mutant.fault_class != UNCHANGED and re.search(pattern, mutant.name)]
    if all(mutant.equivalent for mutant in chosen):
        raise BenchmarkError(f"no mutant to run matches {pattern!r}")
    suites = {mutant.suite["name"] for mutant in chosen}
    return [mutant for mutant in every if mutant.fault_class == UNCHANGED and mutant.suite["name"] in suites] + chosen


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--toolchains", nargs="+", choices=TOOLCHAINS, default=TOOLCHAINS)
    parser.add_argument("--only", default="", metavar="REGEX", help="run only the mutants whose names match")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    mutants = select(options.toolchains, options.only)
    with cold_bench(options) as bench:
        outcomes = judge(bench, [mutant for mutant in mutants if not mutant.equivalent], options.seed)
    faulty = [outcome for outcome in outcomes if outcome.mutant.fault_class != UNCHANGED]
    controls = [outcome for outcome in outcomes if outcome.mutant.fault_class == UNCHANGED]
    escapes = [outcome.mutant.name for outcome in faulty if not outcome.rejections["kassay"]]
    data = {
        "seed": options.seed,
        "escapes": escapes,
        "equivalent": {mutant.name: mutant.equivalent for mutant in mutants if mutant.equivalent},
        "mutants": {one.mutant.name: {"verdicts": one.verdicts, "rejections": one.rejections} for one in outcomes},
    }
    header = ["fault", "mutants", "kassay", "`allclose` at 1e-2", "`assert_close`"]
    report(options.out, "detection", header, table(faulty, controls), data)
    print(f"\nEscaped kassay: {', '.join(escapes) or 'none'}")


if __name__ == "__main__":
    with plain_errors():
        main()
