"""Runs a file's tests for `kassay run`, so that every process which does comes to the same tensors."""

import gc
import os
import random
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import torch

from kassay.checks.state import random_state_restored
from kassay.repro.modules import package_root


def seed_for(fixture: str) -> int:
    return zlib.crc32(fixture.encode())


def _seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)


def name_of(item: pytest.Item) -> str:
    return item.nodeid.partition("::")[2]


class _PythonPathFirst:
    """pytest puts a test's own checkout first on the path, where it would hide the revision that is under test."""

    def __init__(self, file: Path) -> None:
        self._folders = [folder for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder]
        self._tests_own = {"conftest", file.relative_to(package_root(file)).parts[0].removesuffix(".py")}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if path is not None or name in self._tests_own:
            return None
        spec = PathFinder.find_spec(name, self._folders)
        return spec if spec and spec.origin else None


class Tests:
    """A plug-in for one session, which runs the tests whose names `is_wanted`."""

    def __init__(self, file: Path, is_wanted: Callable[[str], bool]) -> None:
        self.failures: dict[str, str] = {}  # by test; the file's own is under ""
        self.fixtures: list[tuple[Any, Any]] = []  # each definition with its request, as they were set up
        self.item: Any = None
        self._file = file
        self._is_wanted = is_wanted

    def run(self, *options: str) -> int:
        sys.dont_write_bytecode = True  # Python trusts a .pyc by size and whole seconds, which revisions may share
        if os.getcwd() not in sys.path:
            sys.path.append(os.getcwd())  # for a project that counts on `python -m pytest`
        finder = _PythonPathFirst(self._file)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)
        _seed_everything(0)
        gc.freeze()  # pytest collects garbage several times a session, and would search all of torch
        try:
            with tempfile.TemporaryDirectory() as cache:
                words = ["-p", "kassay.plugin", "-o", f"cache_dir={cache}", "--capture=no", "-qq", *options]
                return pytest.main([*words, str(self._file)], plugins=[self])
        finally:
            sys.meta_path.remove(finder)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Iterator[None]:
        """Undoes what the project's `addopts` may ask for: xdist, stopping early, and reports."""
        vars(config.option).update(numprocesses=0, dist="no", maxfail=0, xmlpath=None, kassay_out=None)
        yield

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self) -> bool:
        """pytest-timeout's. A worker waits inside the test, and kassay keeps the time."""
        return True

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if self._is_wanted(name_of(item))]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Iterator[None]:
        self.item = item
        _seed_everything(0)
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Iterator[None]:
        self.fixtures.append((fixturedef, request))
        if fixturedef.scope == "function":
            yield
            return
        # Its values must not depend on which test needs it first.
        with random_state_restored():
            _seed_everything(seed_for(fixturedef.argname))
            yield

    def pytest_exception_interact(self, node: Any, call: pytest.CallInfo[Any]) -> None:
        if call.excinfo and call.when != "teardown":
            self.failures[name_of(node)] = call.excinfo.exconly()
