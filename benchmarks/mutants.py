"""Builds mutants of the bundled kernels from the tables in mutations/.

A table names a suite, the `variants` to run (each a set of axis values, run at every size of the suite), and for each
file the mutations: `find` must occur exactly once. One with an `equivalent` argument is not run.
No mutation may make a loop endless or a barrier divergent: a hung GPU cannot always be recovered.
"""

from __future__ import annotations

import copy
import shutil
from dataclasses import dataclass
from pathlib import Path

import yaml
from driver import BenchmarkError, Json
from suite_files import load_suite, write_suite

TABLES = Path(__file__).resolve().parent / "mutations"
TOOLCHAINS = ("host", "cuda")
UNCHANGED = "unchanged"


@dataclass(frozen=True)
class Mutant:
    name: str
    fault_class: str
    suite: Json
    file: str
    text: str
    equivalent: str | None = None

    def write(self, folder: Path) -> Path:
        """Writes the mutated kernel and its suite, and returns the suite's path."""
        source = Path(self.suite["kernel"]["source"])
        home = folder / self.name
        shutil.copytree(source.parent, home)
        shutil.copy(TABLES / "faults.h", home)
        (home / self.file).write_text('#include "faults.h"\n' + self.text)
        suite = copy.deepcopy(self.suite)
        suite["name"] = self.name
        suite["kernel"]["source"] = source.name
        return write_suite(suite, home)


def mutate(text: str, mutation: Json, table: Path) -> str:
    matches = text.count(mutation["find"])
    if matches != 1:
        raise BenchmarkError(f"{table}: {mutation['name']}: {mutation['find']!r} occurs {matches} times, not once")
    return text.replace(mutation["find"], mutation["replace"])


def any_of(variants: list[Json]) -> str:
    terms = (" and ".join(f"{axis} == {str(value).lower()}" for axis, value in one.items()) for one in variants)
    return " or ".join(f"({term})" for term in terms)


def read_table(path: Path) -> list[Mutant]:
    """The table's mutants, after the unchanged kernel, which is the control."""
    table = yaml.safe_load(path.read_text())
    if table["version"] != 1:
        raise BenchmarkError(f"{path}: version {table['version']} is not the known one, 1")
    suite = load_suite(table["suite"])
    suite["where"] = [*suite.get("where", []), any_of(table["variants"])]
    source = Path(suite["kernel"]["source"])
    mutants = [Mutant(f"{suite['name']}-{UNCHANGED}", UNCHANGED, suite, source.name, source.read_text())]
    for file, mutations in table["mutants"].items():
        original = source.with_name(file).read_text()
        for mutation in mutations:
            name = f"{suite['name']}-{mutation['name']}"
            text = mutate(original, mutation, path)
            mutants.append(Mutant(name, mutation["class"], suite, file, text, mutation.get("equivalent")))
    return mutants


def read_tables(toolchain: str) -> list[Mutant]:
    return [mutant for path in sorted(TABLES.glob(f"{toolchain}_*.yaml")) for mutant in read_table(path)]
