"""kassay's verdicts on published Liger, fla and PyTorch operations, and on faults that are planted in their outputs.

Each is a suite with a plain torch reference and no `precision`. It needs a GPU, and a Python with torch, liger-kernel
and fla-core; with --target cpu it runs PyTorch's own operations only. A fault is planted in every output at once, and
counts as found for each that kassay names, unless it names that one unchanged too. The libraries' own tolerances see
one normal draw.

With --as-checks, each is one `kassay.check` call instead, with no faults planted. Its verdict is set beside the
suite's, which is read from the accuracy.json of an earlier run into the same --out.
"""

from __future__ import annotations

import argparse
import json
import re
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch
from accuracy_checks import check_all
from driver import FINDINGS, ROOT, Bench, Json, Sweep, cold_bench, command_line, plain_errors, report
from published.catalogue import GROUPS
from published.operation import DTYPES, Operation, faults_for, planted
from suite_files import write_suite

FAULTS = ("output", "row", "element")
SHARE_COST = 4
# Two files, since variants share a reference unless its file names an axis in which they differ.
KERNEL = """import os

import torch
from published.catalogue import OPERATIONS

# As fla's and PyTorch's own tests do, so that f32 means f32.
os.environ["TRITON_F32_DEFAULT"] = "ieee"
torch.backends.cudnn.allow_tf32 = False


def kernel(*tensors, dtype, fault):
    return OPERATIONS["{name}"].run_kernel(tensors, dtype, fault)
"""
REFERENCE = """import torch
from published.catalogue import OPERATIONS


def reference({tensors}) -> tuple[torch.Tensor, ...]:
    operation = OPERATIONS["{name}"]
    return tuple(operation.with_gradients(operation.reference, [{tensors}]))
"""


@dataclass
class Outcome:
    """Of one operation in one dtype."""

    operation: str
    dtype: str
    verdict: str
    detail: str
    precision_met: str
    outputs: Json
    notes: list[str]
    own_test_passes: bool = False
    planted: Counter[str] = field(default_factory=Counter)
    found: Counter[str] = field(default_factory=Counter)
    found_by_own_test: Counter[str] = field(default_factory=Counter)
    missed: list[str] = field(default_factory=list)


def output_shapes(operation: Operation) -> dict[str, list[int]]:
    dtypes = {name: torch.int64 if "dtype" in keys else None for name, keys in operation.keys.items()}
    result = operation.reference(*(torch.ones(size, dtype=dtypes.get(name)) for name, size in operation.inputs.items()))
    results = result if isinstance(result, tuple) else (result,)
    shapes = {f"y{i}": list(value.shape) for i, value in enumerate(results)}
    return shapes | {f"d{name}": list(operation.inputs[name]) for name in operation.gradients.split()}


def write_suites(operation: Operation, target: str, folder: Path) -> list[Path]:
    """One with the faults, and one that is only there to give the library's own tolerance a normal draw."""
    outputs = output_shapes(operation)
    inputs = {name: list(shape) for name, shape in operation.inputs.items()}
    if operation.gradients:
        inputs |= {f"d{name}": shape for name, shape in outputs.items() if name.startswith("y") and shape}
    args = [
        {"name": name, "dtype": "dtype", "shape": shape, "role": "clobbered", **operation.keys.get(name, {})}
        for name, shape in inputs.items()
    ]
    for i, (name, shape) in enumerate(outputs.items()):
        args.append({"name": name, "dtype": "dtype", "shape": shape, "role": "out", "returned": i})
    params = {"dtype": "dtype", "fault": "fault", "autotune_config": 0}
    suite = {
        "name": operation.name,
        "kernel": {"toolchain": "torch", "call": "kernel.py:kernel", "target": target, "params": params},
        "axes": {"dtype": list(operation.dtypes), "fault": ["none", *FAULTS]},
        "args": args,
        "reference": {"python": "reference.py:reference"},
    }
    one_draw = {"name": f"{operation.name}-normal", "inputs": ["normal"], "precision": {"math": "approximate"}}
    paths = [write_suite(suite, folder), write_suite(suite | one_draw | {"where": ["fault == 'none'"]}, folder)]
    (folder / "kernel.py").write_text(KERNEL.format(name=operation.name))
    (folder / "reference.py").write_text(REFERENCE.format(name=operation.name, tensors=", ".join(inputs)))
    return paths


def count_kassays_finds(outcome: Outcome, operation: Operation, by_fault: dict[str, Json]) -> None:
    for name, shape in output_shapes(operation).items():
        was_wrong = outcome.outputs.get(name, {}).get("wrong")
        for fault in faults_for(shape):
            outcome.planted[fault] += 1
            if by_fault[fault].get("outputs", {}).get(name, {}).get("wrong") and not was_wrong:
                outcome.found[fault] += 1
            else:
                outcome.missed.append(f"{name}: {fault}")


def count_own_tests_finds(outcome: Outcome, operation: Operation, arrays: Path) -> None:
    outcome.own_test_passes = True
    for name, shape in output_shapes(operation).items():
        actual, truth = (torch.from_numpy(np.load(arrays / f"{kind}.{name}.npy")) for kind in ("output", "reference"))
        actual = actual.to(DTYPES[outcome.dtype])
        if not operation.tolerance(actual, truth, outcome.dtype):
            outcome.own_test_passes = False
            continue
        for fault in faults_for(shape):
            outcome.found_by_own_test[fault] += not operation.tolerance(planted(actual, fault), truth, outcome.dtype)


def outcome_of(operation: Operation, dtype: str, sweep: Sweep, out: Path) -> Outcome:
    variants = [variant for variant in sweep.variants if variant["params"]["dtype"] == dtype]
    by_fault = {variant["params"]["fault"]: variant for variant in variants if variant["suite"] == operation.name}
    unchanged = by_fault["none"]
    outcome = Outcome(
        operation.name,
        dtype,
        unchanged["verdict"],
        unchanged.get("detail", ""),
        unchanged.get("precision_met", ""),
        unchanged.get("outputs", {}),
        unchanged.get("notes", []),
    )
    count_kassays_finds(outcome, operation, by_fault)
    if outcome.verdict in FINDINGS and unchanged.get("artifacts"):
        kept = out / "alarms" / f"{operation.name}-{dtype}"
        shutil.copytree(sweep.folder / unchanged["artifacts"], kept, dirs_exist_ok=True)
    [drawn] = [variant for variant in variants if variant["suite"] == f"{operation.name}-normal"]
    if drawn.get("outputs"):
        count_own_tests_finds(outcome, operation, sweep.folder / drawn["artifacts"])
    missed = ", ".join(outcome.missed) or "nothing"
    print(f"{operation.name} {dtype}: {outcome.verdict}, missed {missed}. {outcome.detail}", file=sys.stderr)
    return outcome


def judge(bench: Bench, operations: list[Operation], options: argparse.Namespace) -> list[Outcome]:
    folder = Path(tempfile.mkdtemp(dir=bench.folder))
    suites = [path for one in operations for path in write_suites(one, options.target, folder / one.name)]
    search_path = ":".join([str(ROOT / "benchmarks"), *sys.path[1:]])
    settings = [f"--seed={options.seed}", f"--compiler=torch={sys.executable}", f"--env=PYTHONPATH={search_path}"]
    settings.append(f"--launches={options.launches}")
    jobs = 2 if any(operation.cost > SHARE_COST for operation in operations) else 1
    # A first launch includes Triton's compiles, which take minutes for some f32 kernels on a busy machine.
    sweep = replace(bench, jobs=jobs).sweep(*suites, *settings, "--dump-all", "--timeout=600")
    print(f"{', '.join(operation.name for operation in operations)}: {sweep.seconds:.0f} s", file=sys.stderr)
    return [outcome_of(operation, dtype, sweep, options.out) for operation in operations for dtype in operation.dtypes]


def shared_out(operations: list[Operation]) -> list[list[Operation]]:
    """A share is one `kassay run`. Each pays for importing its libraries, so it keeps to few of them."""
    shares: list[list[Operation]] = []
    for operation in sorted(operations, key=lambda one: (-one.cost, one.name)):
        if operation.cost > SHARE_COST:
            shares += [[replace(operation, dtypes=[dtype])] for dtype in operation.dtypes]
        elif shares and sum(one.cost for one in [*shares[-1], operation]) <= SHARE_COST:
            shares[-1].append(operation)
        else:
            shares.append([operation])
    return shares


def row(name: str, outcomes: list[Outcome]) -> list[object]:
    def share(counts: list[Counter[str]], faults: tuple[str, ...]) -> str:
        total = sum(outcome.planted[fault] for outcome in outcomes for fault in faults)
        found = sum(count[fault] for count in counts for fault in faults)
        return f"{found} of {total} ({found / max(total, 1):.1%})"

    verdicts = Counter(outcome.verdict for outcome in outcomes)
    alarms = sum(verdicts[verdict] for verdict in FINDINGS)
    found = [outcome.found for outcome in outcomes]
    return [
        name,
        len(outcomes),
        alarms,
        len(outcomes) - alarms - verdicts["pass"],
        *(share(found, (fault,)) for fault in FAULTS),
        share(found, FAULTS),
        sum(not outcome.own_test_passes for outcome in outcomes),
        share([outcome.found_by_own_test for outcome in outcomes], FAULTS),
    ]


def compare_checks(operations: list[Operation], options: argparse.Namespace) -> None:
    earlier = options.out / "accuracy.json"
    outcomes = json.loads(earlier.read_text())["outcomes"] if earlier.exists() else []
    of_suites = {(one["operation"], one["dtype"]): one["verdict"] for one in outcomes}
    with cold_bench(options) as bench:
        checks = check_all(bench, operations, options.target, options.seed)
    for one in checks:
        one["verdict_of_suite"] = of_suites.get((one["operation"], one["dtype"]), "not run")
    pairs = Counter((one["verdict_of_suite"], one["verdict"]) for one in checks)
    rows = [[*pair, count] for pair, count in pairs.most_common()]
    data = {"seed": options.seed, "checks": checks}
    report(options.out, "accuracy_checks", ["as a suite", "as a check", "runs"], rows, data)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="run only the operations whose names match")
    parser.add_argument("--dtypes", nargs="+", choices=DTYPES, default=list(DTYPES))
    parser.add_argument("--target", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--launches", type=int, default=1, help="on each kind of input. A check makes 3")
    parser.add_argument("--as-checks", action="store_true", help="call kassay.check, and compare with the suites")
    options = parser.parse_args()
    torch.set_num_threads(1)
    chosen = [
        replace(operation, dtypes=[dtype for dtype in operation.dtypes if dtype in options.dtypes])
        for group in GROUPS.values()
        for operation in group
        if re.search(options.only, operation.name) and (options.target == "cuda" or operation.name.startswith("torch"))
    ]
    if options.as_checks:
        compare_checks(chosen, options)
        return
    with cold_bench(options) as bench, ThreadPoolExecutor(options.jobs) as pool:
        shares = shared_out([operation for operation in chosen if operation.dtypes])
        judged = pool.map(lambda share: judge(bench, share, options), shares)
        outcomes = [outcome for piece in judged for outcome in piece]
    groups = {name: {operation.name for operation in group} for name, group in GROUPS.items()}
    rows = [row(name, [one for one in outcomes if one.operation in members]) for name, members in groups.items()]
    rows += [row(dtype, [one for one in outcomes if one.dtype == dtype]) for dtype in options.dtypes]
    rows.append(row("all", outcomes))
    header = ["operations", "runs", "alarms", "no answer", "whole output", "one row", "one element", "all faults"]
    header += ["own tolerance: alarms", "own tolerance: faults"]
    report(options.out, "accuracy", header, rows, {"seed": options.seed, "outcomes": [vars(one) for one in outcomes]})


if __name__ == "__main__":
    with plain_errors():
        main()
