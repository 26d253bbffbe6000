"""A pytest session that runs its tests one at a time, on request. Its arguments are pytest's.

`collect` is answered with the tests, and `run` with one run of one test. harness/audit/trial.h describes both sides
of a run.
"""

import json
import os
import socket
import sys
import sysconfig
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import pytest
from kassay_adapter import Json
from kassay_adapter.progress import Progress

from kassay.audit.one_run import OneRun, Reports

_SOCKET = 3
_OWN_OPTIONS: Json = {
    # kassay has its own workers, and each would empty a --basetemp that they shared.
    "numprocesses": 0,
    "dist": "no",
    "tx": [],
    "basetemp": None,
    "usepdb": False,
    "maxfail": 0,
    "tbstyle": "native",  # most runs fail, and the other styles parse every source and print every tensor
}
_SWITCHES = ("TRITON_INTERPRET", "PYTEST_ADDOPTS", "PYTHONPATH")
_LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib"))


def _own_sources() -> set[str]:
    """The files of the loaded modules that no installer put there."""
    files = set()
    for module in list(sys.modules.values()):
        # Not getattr, which makes lazy modules load.
        file = object.__getattribute__(module, "__dict__").get("__file__") if isinstance(module, type(sys)) else None
        if isinstance(file, str) and os.path.isabs(file):
            files.add(file)
    return {file for file in files if "-packages/" not in file and not file.startswith(_LIBRARY_FOLDERS)}


def _setting() -> list[str]:
    """What, besides the sources, must be the same for an audit to resume."""
    releases = [found.name for folder in sys.path for found in Path(folder).glob("*.dist-info")]
    switches = [f"{name}={value}" for name, value in os.environ.items() if name in _SWITCHES]
    return sorted(releases + switches)


class Server:
    """The pytest plug-in."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._progress = Progress(connection)
        self._uncollected: list[Json] = []
        self._reported_sources: set[str] = set()
        self._reports = Reports()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Iterator[None]:
        for option, value in _OWN_OPTIONS.items():
            if hasattr(config.option, option):
                setattr(config.option, option, value)
        yield

    def pytest_configure(self, config: pytest.Config) -> None:
        config.pluginmanager.register(self._reports)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            text = str(report.longrepr[2]) if isinstance(report.longrepr, tuple) else report.longreprtext
            self._uncollected.append({"id": report.nodeid, "skipped": report.skipped, "message": text})

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> NoReturn:
        items: dict[str, pytest.Item] = {}
        for item in session.items:
            # Outside pytest's root folder, an id may lack its file.
            is_taken = item.nodeid in items and items[item.nodeid].path != item.path
            items[f"{item.path}::{item.nodeid.partition('::')[2]}" if is_taken else item.nodeid] = item
        for line in self._connection.makefile("rb"):
            request = json.loads(line)
            with self._progress.reported(request.get("progress", False)):
                reply = self._answer(request, items)
            self._connection.sendall(json.dumps(_encodable(reply)).encode() + b"\n")
        os._exit(0)  # other plug-ins would now write their reports, over those of a real run

    def _answer(self, request: Json, items: dict[str, pytest.Item]) -> Json:
        reply: Json
        began = time.monotonic()
        if request["op"] == "collect":
            tests = [_encodable(name) for name in items]
            reply = {"tests": tests, "uncollected": self._uncollected, "setting": _setting()}
        elif request["test"] not in items:
            reply = {"outcome": "trouble", "message": "its id is not the same in every process"}
        else:
            try:
                reply = OneRun(items[request["test"]], request, self._reports).run()
            except Exception:
                reply = {"outcome": "trouble", "message": traceback.format_exc(), "retire": True}
        sources = _own_sources() - self._reported_sources
        self._reported_sources |= sources
        return {"status": "ok", "sources": sorted(sources), "seconds": round(time.monotonic() - began, 3), **reply}


def _encodable(value: Any) -> Any:
    """A message may hold lone surrogates, which JSON's readers refuse."""
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def main() -> None:
    os.set_inheritable(_SOCKET, False)
    sys.path.insert(0, os.getcwd())  # as with `python -m pytest`
    sys.exit(pytest.main(sys.argv[1:], plugins=[Server(socket.socket(fileno=_SOCKET))]))


if __name__ == "__main__":
    main()
