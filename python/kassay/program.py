"""Finds the kassay program that belongs with this package, and starts it."""

import os
import shutil
import sys
from pathlib import Path


def find_program() -> Path:
    """$KASSAY_PROGRAM, or the program of the wheel, installation or build tree that holds this package."""
    if chosen := os.environ.get("KASSAY_PROGRAM"):
        found = shutil.which(chosen)
        if found is None:
            raise FileNotFoundError(f"KASSAY_PROGRAM is {chosen}, which is not a program")
        return Path(found).absolute()

    # Links are kept: a build tree's share/kassay/adapters is one.
    package = Path(os.path.abspath(__file__)).parent
    candidates = [package / "installation/bin/kassay"]
    if package.match("share/kassay/adapters/kassay"):
        candidates += [package.parents[3] / "bin/kassay", package.parents[3] / "kassay"]
    else:
        candidates.append(package.parent.parent / "build/kassay")
    for candidate in candidates:
        if candidate.is_file():
            return candidate
    raise FileNotFoundError(
        f"the kassay program was not found near {package}; run ci/build in a clone, or set KASSAY_PROGRAM"
    )


def program_environment() -> dict[str, str]:
    """This process's environment, in which the program takes this Python as its default."""
    return {**os.environ, "KASSAY_PYTHON": sys.executable}


def main() -> None:
    """The `kassay` command that pip installs."""
    program = find_program()
    environment = os.environ if os.environ.get("KASSAY_PYTHON") else program_environment()
    os.execve(program, [str(program), *sys.argv[1:]], environment)
