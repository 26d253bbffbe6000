"""Runs the real-bug suites on the compiler releases for which they have an expectation."""

from __future__ import annotations

import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from driver import ROOT, Bench, BenchmarkError, Json


def output_of(*command: str | Path) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        raise BenchmarkError(f"{' '.join(map(str, command))} exited with {done.returncode}")
    return done.stdout.strip()


def options_for(release: str, python: str, folder: Path) -> list[str]:
    """Installs the release if need be, and returns the options that choose it."""
    name, _, version = release.partition("-")
    if name != "gcc":
        return [f"--compiler={name}={python}", f"--env=PYTHONPATH={output_of(ROOT / 'ci/dsl-envs', release)}"]
    prefix = folder / release
    output_of("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", f"gxx_impl_linux-64={version}")
    return [f"--compiler=host={prefix}/bin/x86_64-conda-linux-gnu-g++"]


def sweep_releases(bench: Bench, expected: Json, python: str, pattern: str) -> dict[tuple[str, str], list[Json]]:
    """The variants of each suite and release, for the releases whose names match."""
    suites: defaultdict[str, list[Path]] = defaultdict(list)
    for suite, releases in expected["cases"].items():
        for release in filter(re.compile(pattern).search, releases):
            suites[release].append(ROOT / "configs" / "cases" / f"{suite}.yaml")
    if not suites:
        raise BenchmarkError(f"no release matches {pattern!r}")
    cases: defaultdict[tuple[str, str], list[Json]] = defaultdict(list)
    for release, files in sorted(suites.items()):
        print(f"{release}: {len(files)} suites", file=sys.stderr)
        for variant in bench.sweep(*files, *options_for(release, python, bench.folder)).variants:
            cases[variant["suite"], release].append(variant)
    return dict(sorted(cases.items()))
