"""Which test is running, and so what its next check is called. The plug-in keeps this up to date."""

import itertools
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from kassay.checks.options import Options

# After a check's address, it names the function that `accept` was given.
ACCEPT_SUFFIX = "/accept"
_PROJECT_FILES = ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py", ".git")


@dataclass(frozen=True)
class Address:
    """Of one check: `/path/test_x.py::test_name[bf16]`, and `#2` after that for the test's second."""

    file: Path
    test: str
    number: int = 1
    is_test: bool = True  # and not some other caller, which `kassay run` could not find

    @staticmethod
    def parse(text: str) -> "Address":
        name, _, rest = text.removesuffix(ACCEPT_SUFFIX).partition("::")
        file = Path(os.path.abspath(name))
        numbered = re.fullmatch(r"(.*)#(\d+)", rest, re.DOTALL)
        if numbered:
            return Address(file, numbered[1], int(numbered[2]))
        return Address(file, rest)

    def __str__(self) -> str:
        return f"{self.file}::{self._in_file}"

    @property
    def name(self) -> str:
        """Its variant's id. pytest's own root will not do, since that can depend on the current folder."""
        roots = (folder for folder in self.file.parents if any((folder / name).exists() for name in _PROJECT_FILES))
        return f"{self.file.relative_to(next(roots, self.file.parent))}::{self._in_file}"

    @property
    def _in_file(self) -> str:
        return self.test if self.number == 1 else f"{self.test}#{self.number}"


@dataclass
class RunningTest:
    file: Path
    name: str
    checks: int = 0


test: RunningTest | None = None
# Under `kassay run`, this is called in place of checking.
stand_in: Callable[[Address, Options], None] | None = None
# With --kassay-out, where each check's results are kept until the session ends.
results_folder: Path | None = None
# Why this process can no longer use its GPU.
device_fault = ""

_checks_outside_tests = itertools.count(1)


def next_address() -> Address:
    """For `check` alone to call."""
    if test is not None:
        test.checks += 1
        return Address(test.file, test.name, test.checks)
    caller = sys._getframe(2).f_code
    return Address(Path(os.path.abspath(caller.co_filename)), "check", next(_checks_outside_tests), is_test=False)
