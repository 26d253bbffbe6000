"""Checks a sample of an audit's reports on Triton kernels by another means, with none of kassay's code.

    python benchmarks/confirm_audit.py OUT/audit.json [--each N] [--part I/N]

Run it where the audit ran. An audit alters buffers after a launch; this compiles the fault into the kernel's stores.
It does not reach stores through descriptors, and leaves writes out of bounds to compute-sanitizer.
"""

import argparse
import json
import os
import random
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import pytest
import torch
import triton
import triton.language as tl
from _pytest.runner import runtestprotocol
from triton.language.semantic import TritonSemantic
from triton.runtime.autotuner import Autotuner
from triton.runtime.jit import JITFunction


@dataclass
class Claim:
    verdict: str
    test: str
    fault: str  # zeros, 2%, unwritten, or a config's name
    kernels: list[str]
    passes: bool
    argument: str = ""  # the unwritten one


def claims_of(test: dict[str, Any]) -> list[Claim]:
    verdict, name = test["verdict"], test["id"]
    kernels = [kernel["name"] for kernel in test["kernels"]]
    if verdict == "blind-to-zeros":
        return [Claim(verdict, name, "zeros", kernels, True)]
    if verdict == "finding":
        claims = []
        for one in test["findings"]:
            if one["kind"] == "config":
                claims.append(Claim(verdict, name, one["config"], [], False))
            elif one["kind"] == "unwritten":
                claims.append(Claim(verdict, name, "unwritten", [one["kernel"]], False, one["argument"]))
        return claims
    faults = ["zeros"] if any(note.startswith("2%") for note in test["notes"]) else ["zeros", "2%"]
    return [
        Claim(verdict, name, fault, [kernel["name"]], fault in kernel["blind_to"])
        for kernel in test["kernels"]
        for fault in faults
    ]


def sample(tests: list[dict[str, Any]], each: int) -> list[list[Claim]]:
    by_verdict = defaultdict(list)
    for test in tests:
        if test["verdict"] not in ("not-judged", "unfinished") and (claims := claims_of(test)):
            by_verdict[test["verdict"]].append(claims)
    chosen = [random.Random(0).sample(group, min(each, len(group))) for group in by_verdict.values()]
    return [group[index] for index in range(each) for group in chosen if index < len(group)]


class Faults:
    """The pytest plug-in."""

    def __init__(self, claims: list[Claim]) -> None:
        self._claims = claims
        self._claim = claims[0]
        self._compiling = ""  # the fault of the kernel that is being launched
        self._caches: dict[tuple[int, str], Any] = {}
        self._folder = tempfile.TemporaryDirectory()

    def _faulty(self, write: Any) -> Any:
        def faulty_write(semantic: Any, pointer: Any, value: Any, *rest: Any, **named: Any) -> Any:
            if self._compiling == "zeros":
                value = semantic.full(list(value.shape), 0, value.dtype)
            elif self._compiling == "2%" and value.dtype.is_floating():
                larger = semantic.mul(semantic.cast(value, tl.float32), semantic.to_tensor(1.02), False)
                value = semantic.cast(larger, value.dtype)
            return write(semantic, pointer, value, *rest, **named)

        return faulty_write

    def _with_own_caches(self, run: Any) -> Any:
        def faulty_run(kernel: Any, /, *args: Any, **named: Any) -> Any:
            if kernel.__name__ not in self._claim.kernels:
                return run(kernel, *args, **named)
            self._compiling = self._claim.fault
            usual = kernel.device_caches
            fresh: Any = defaultdict(kernel.create_binder)
            kernel.device_caches = self._caches.setdefault((id(kernel), self._compiling), fresh)
            try:
                with triton.knobs.cache.scope():
                    triton.knobs.cache.dir = os.path.join(self._folder.name, self._compiling)
                    compiled = run(kernel, *args, **named)
            finally:
                kernel.device_caches, self._compiling = usual, ""
            if self._claim.argument:
                output = {**dict(zip(kernel.arg_names, args, strict=False)), **named}[self._claim.argument]
                assert not output.isnan().any(), f"{int(output.isnan().sum())} elements are still NaN"
            return compiled

        return faulty_run

    def _with_one_config(self, run: Any) -> Any:
        def run_one(tuner: Any, /, *args: Any, **named: Any) -> Any:
            kernel, *settings = self._claim.fault.split(":")
            tuner.nargs = dict(zip(tuner.arg_names, args, strict=False))
            configs = tuner.prune_configs(named)
            if kernel == tuner.base_fn.__name__:
                configs = [c for c in configs if set(settings) <= {f"{k}={v}" for k, v in c.all_kwargs().items()}]
            every, tuner.configs = tuner.configs, configs[:1]
            try:
                return run(tuner, *args, **named)
            finally:
                tuner.configs = every

        return run_one

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> NoReturn:
        TritonSemantic.store = self._faulty(TritonSemantic.store)
        TritonSemantic.atomic_add = self._faulty(TritonSemantic.atomic_add)
        JITFunction.run = self._with_own_caches(JITFunction.run)
        Autotuner.run = self._with_one_config(Autotuner.run)
        items = {item.nodeid: item for item in session.items}
        agreed = 0
        for claim in self._claims:
            self._claim = claim
            torch.manual_seed(0)
            torch.use_deterministic_algorithms(claim.fault == "unwritten", warn_only=True)  # torch.empty gives NaN
            reports: list[Any] = runtestprotocol(items[self._claim.test], log=False, nextitem=None)
            errors = [report.longrepr.reprcrash.message.splitlines()[0][:100] for report in reports if report.failed]
            agrees = self._claim.passes == (not errors)
            agreed += agrees
            print("\nagrees" if agrees else "\nDIFFERS", self._claim, *errors, flush=True)
        pytest.exit(f"{agreed} of {len(self._claims)} agree", int(agreed < len(self._claims)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("audit", type=Path)
    parser.add_argument("--each", type=int, default=5, help="tests of each verdict")
    parser.add_argument("--part", default="1/1")
    arguments = parser.parse_args()
    part, parts = map(int, arguments.part.split("/"))
    audit = json.loads(arguments.audit.read_text())
    claims = [claim for test in sample(audit["tests"], arguments.each)[part - 1 :: parts] for claim in test]
    sys.path.insert(0, os.getcwd())
    return pytest.main([*audit["pytest_arguments"], "-qq", "--tb=native"], plugins=[Faults(claims)]) if claims else 0


if __name__ == "__main__":
    sys.exit(main())
