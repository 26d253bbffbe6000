"""Usage: FOLDER. Runs the tests that FOLDER/request.json names, and describes their checks in FOLDER/checks.json.

Each file gets a process, and a new one after a test that ends it.
"""

import faulthandler
import json
import multiprocessing
import os
import sys
from collections import Counter
from pathlib import Path

from kassay_adapter import Json

from kassay.checks import current
from kassay.checks.current import Address
from kassay.checks.options import Options

_CANNOT_READ = 77
# One with trial calls of its kernels, and one without.
_MOST_ATTEMPTS = 2
_LEAST_SECONDS_FOR_TEST = 120


class _Journal:
    """What has been done of one file, by all of its processes."""

    def __init__(self, file: Path) -> None:
        self._file = file
        file.touch()
        self.entries = [json.loads(line) for line in file.read_text().splitlines()]
        self.attempts = Counter(entry["started"] for entry in self.entries if "started" in entry)
        self.ended = {entry["ended"] for entry in self.entries if "ended" in entry}

    def add(self, **entry: object) -> None:
        with self._file.open("a") as stream:
            stream.write(json.dumps(entry) + "\n")


def _selects(wanted: Address, test: str) -> bool:
    return test == wanted.test or not wanted.test or test.startswith((f"{wanted.test}[", f"{wanted.test}::"))


def _run_tests(file: Path, wanted: list[Address], request: Json, journal: _Journal, folder: Path) -> None:
    import pytest

    from kassay.checks.call import Call
    from kassay.checks.description import describe, describe_unreached
    from kassay.checks.running import Tests, name_of
    from kassay.checks.standalone import write_standalone
    from kassay.checks.state import device_error

    def record(address: Address, description: Json) -> None:
        if any(_selects(one, address.test) and one.number in (1, address.number) for one in wanted):
            journal.add(check=description)

    def stand_in(address: Address, options: Options) -> None:
        call = Call(options)
        if call.needs_trial_call and not journal.attempts[address.test]:
            call.take_dtypes_from_trial_call()
        description = describe(call, address, folder, request["explore"])
        if request["for_repro"] and address == wanted[0]:
            description["suite"]["kernel"] |= write_standalone(call, address, tests, folder / "standalone")
        record(address, description)
        reached[address.test] = address.number

    class Collecting(Tests):
        def pytest_runtest_logstart(self, nodeid: str) -> None:
            test = nodeid.partition("::")[2]
            journal.add(started=test)
            if journal.attempts[test] + 1 == _MOST_ATTEMPTS:
                journal.add(if_it_dies=describe_unreached(Address(file, test)), test=test)
            faulthandler.dump_traceback_later(max(request["timeout"], _LEAST_SECONDS_FOR_TEST), exit=True)

        def pytest_runtest_logfinish(self) -> None:
            faulthandler.cancel_dump_traceback_later()
            test = name_of(self.item)
            if device_error():
                os._exit(1)
            if test in self.failures:
                address = Address(file, test, reached.get(test, 0) + 1)
                record(address, describe_unreached(address))
            journal.add(ended=test)

    def is_wanted(test: str) -> bool:
        is_open = test not in journal.ended and journal.attempts[test] < _MOST_ATTEMPTS
        return is_open and any(_selects(one, test) for one in wanted)

    reached: dict[str, int] = {}
    tests = Collecting(file, is_wanted)
    current.stand_in = stand_in
    status = tests.run("--tb=short", "-rs")
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED):
        sys.exit(_CANNOT_READ)


def _checks_in(file: Path, wanted: list[Address], request: Json, folder: Path, number: int) -> list[Json]:
    if not file.is_file():
        sys.exit(f"{file}: there is no such file")
    journal_file = folder / f"journal-{number}"
    while True:
        before = _Journal(journal_file)
        process = multiprocessing.get_context("fork").Process(
            target=_run_tests, args=(file, wanted, request, before, folder)
        )
        process.start()
        process.join()
        journal = _Journal(journal_file)
        if process.exitcode == 0:
            break
        if process.exitcode == _CANNOT_READ or journal.entries == before.entries:
            sys.exit(f"{file}: {sys.executable} cannot run its tests. Name another with --compiler torch=PYTHON")
    found = [entry["check"] for entry in journal.entries if "check" in entry]
    found += [one["if_it_dies"] for one in journal.entries if "if_it_dies" in one and one["test"] not in journal.ended]
    checks: dict[str, Json] = {}
    for description in found:
        checks.setdefault(description["name"], description)
    if not checks:
        names = ", ".join(one.test for one in wanted if one.test) or "its tests"
        sys.exit(f"{file}: no call of kassay.check was reached in {names}")
    return list(checks.values())


def main(folder: Path) -> None:
    request = json.loads((folder / "request.json").read_bytes())
    by_file: dict[Path, list[Address]] = {}
    for text in request["tests"]:
        address = Address.parse(text)
        by_file.setdefault(address.file, []).append(address)
    checks: dict[str, Json] = {}
    for number, (file, wanted) in enumerate(by_file.items()):
        for check in _checks_in(file, wanted, request, folder, number):
            if (first := checks.setdefault(check["name"], check)) is not check:
                sys.exit(f"{file}: the name {check['name']} is taken by {first['file']}")
    (folder / "checks.json").write_text(json.dumps(list(checks.values())))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
