"""The pytest plug-in: names checks after their tests, writes --kassay-out, and explains what follows a device fault.

It loads in every session of an environment that has kassay, so it imports little.
"""

import tempfile
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from kassay.checks import current
from kassay.checks.result import CannotCheck

_OUT = pytest.StashKey[Path]()
_SUMMARY = pytest.StashKey[str]()
_FAULTED_BEFORE = pytest.StashKey[bool]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("kassay").addoption(
        "--kassay-out", metavar="DIR", help="write kassay's reports on the session's checks to this folder"
    )


def pytest_configure(config: pytest.Config) -> None:
    out = config.getoption("--kassay-out")
    if out is None:
        return
    if from_controller := getattr(config, "workerinput", None):
        current.results_folder = Path(from_controller["kassay_results"])
        return
    config.stash[_OUT] = config.invocation_params.dir / out
    if not out or config.stash[_OUT].is_file():
        raise pytest.UsageError(f"--kassay-out needs a folder, not {out!r}")
    folder = tempfile.TemporaryDirectory(prefix="kassay-results-")
    current.results_folder = Path(folder.name)
    config.add_cleanup(folder.cleanup)
    config.add_cleanup(lambda: setattr(current, "results_folder", None))


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """xdist's."""
    node.workerinput["kassay_results"] = str(current.results_folder)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Iterator[None]:
    item.stash[_FAULTED_BEFORE] = bool(current.device_fault)
    yield
    current.test = None


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    current.test = current.RunningTest(item.path, item.nodeid.partition("::")[2])


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    """Such a test still fails, since it has shown nothing. But its traceback would blame it."""
    report = (yield).get_result()
    if report.failed and call.excinfo and item.stash.get(_FAULTED_BEFORE, False):
        error = call.excinfo.value
        if isinstance(error, CannotCheck) or (isinstance(error, RuntimeError) and "cuda" in str(error).lower()):
            report.longrepr = f"This test cannot run: {current.device_fault}."


def pytest_sessionfinish(session: pytest.Session) -> None:
    config = session.config
    if _OUT not in config.stash or current.results_folder is None or config.getoption("--collect-only"):
        return
    from kassay.checks import child

    out = config.stash[_OUT]
    runs = sorted(str(file.parent) for file in current.results_folder.glob("*/results.json"))
    reply = child.ask({"op": "report", "out": str(out), "runs": runs, "gaps": [] if runs else ["no check ran"]})
    if reply["status"] == "ok":
        config.stash[_SUMMARY] = f"kassay's report: {out / 'report.html'}"
    else:
        config.stash[_SUMMARY] = f"kassay could not write its report: {reply['message']}"
        session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if _SUMMARY in config.stash:
        terminalreporter.write_line(config.stash[_SUMMARY])
