"""Runs one test once, with its fixtures, under the hooks of whichever compilers it has imported."""

import dis
import inspect
import random
import sys
from contextlib import ExitStack
from itertools import pairwise
from types import CodeType
from typing import Any

import pytest
from _pytest.runner import runtestprotocol
from kassay_adapter import Json

from kassay.audit.configs import ConfigChoice

# Importing these here would come before a test could set TRITON_INTERPRET, or the like.
_HOOKED_MODULES = ("torch", "triton", "triton.runtime.interpreter", "tilelang")
_EXPECTS_EXCEPTION = {"raises", "assertRaises", "assertRaisesRegex"}
_LONGEST_MESSAGE = 2000


def _hooked_modules() -> set[str]:
    return {name for name in _HOOKED_MODULES if name in sys.modules}


def _expects_mismatch(code: CodeType) -> bool:
    """Whether it has `raises(AssertionError)`. That name alone is in every function whose asserts pytest rewrote."""
    names = [step.argval for step in dis.get_instructions(code) if step.opcode in dis.hasname]
    return any(name in _EXPECTS_EXCEPTION and then == "AssertionError" for name, then in pairwise(names))


def _seed() -> None:
    """A test that sets no seed gets the same inputs in every run."""
    random.seed(0)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(0)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(0)


def _device_fault() -> str | None:
    torch = sys.modules.get("torch")
    try:
        if torch and torch.cuda.is_initialized():
            torch.cuda.synchronize()
    except RuntimeError as error:
        return str(error).partition("\n")[0]
    return None


def _message(report: Any) -> str:
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2])
    crash = getattr(report.longrepr, "reprcrash", None)
    return str(crash.message if crash else report.longreprtext)[:_LONGEST_MESSAGE]


class Reports:
    """A pytest plug-in that keeps a test's reports to itself, and lets no other plug-in fork or repeat the test."""

    def __init__(self) -> None:
        self.all: list[Any] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> bool:
        # With no next item, fixtures of every scope end here. What they launch is then part of each run.
        self.all += runtestprotocol(item, log=False, nextitem=None)
        return True

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:  # a subtest
            self.all.append(report)

    def outcome(self) -> Json:
        if failed := [report for report in self.all if report.failed]:
            message = _message(failed[0])
            # Workers share the device, so this says nothing about the test.
            out_of_memory = "OutOfMemoryError" in message or "CUDA error: out of memory" in message
            return {"outcome": "trouble" if out_of_memory else "failed", "message": message}
        if any(hasattr(report, "wasxfail") for report in self.all):
            return {"outcome": "skipped", "message": "it is marked as expected to fail"}
        if skipped := [report for report in self.all if report.skipped]:
            return {"outcome": "skipped", "message": _message(skipped[0])}
        return {"outcome": "passed"}


class OneRun:
    def __init__(self, item: pytest.Item, request: Json, reports: Reports) -> None:
        self._item = item
        self._request = request
        self._reports = reports
        function: Any = getattr(item, "function", None)
        self._code = getattr(inspect.unwrap(function), "__code__", None)

    def run(self) -> Json:
        hooked = _hooked_modules()
        reply = self._run_hooked(hooked)
        if _hooked_modules() != hooked and not reply["retire"]:
            return self.run()  # the test imported a compiler, whose launches were then not seen
        return reply

    def _run_hooked(self, modules: set[str]) -> Json:
        choice = ConfigChoice(self._request["usual_config"], self._request["configs"])
        self._reports.all = []
        _seed()
        with ExitStack() as stack:
            watcher = self._install_hooks(modules, choice, stack)
            self._item.ihook.pytest_runtest_protocol(item=self._item, nextitem=None)
        reply = {**self._reports.outcome(), **choice.report()}
        reply["expects_exception"] = bool(self._code and _EXPECTS_EXCEPTION.intersection(self._code.co_names))
        reply["expects_mismatch"] = bool(self._code and _expects_mismatch(self._code))
        fault = _device_fault()
        reply["retire"] = fault is not None
        if fault:
            reply.update(outcome="died", message=f"it faulted the device: {fault}")
        elif watcher:
            reply.update(watcher.report())
        self._forget_run()
        return reply

    def _install_hooks(self, modules: set[str], choice: ConfigChoice, stack: ExitStack) -> Any:
        watcher = None
        if "torch" in modules and self._request["watched"]:
            from kassay.audit.launches import Watcher

            watcher = Watcher(self._request, choice, self._code)
            stack.enter_context(watcher.outputs)
        if "triton" in modules:
            from kassay.audit import triton_hooks

            triton_hooks.install(watcher, choice, stack)
        if "tilelang" in modules:
            from kassay.audit import tilelang_hooks

            tilelang_hooks.install(watcher, choice, stack)
        return watcher

    def _forget_run(self) -> None:
        self._item._report_sections.clear()
        # pytest keeps a failure for debuggers, and with it every tensor of the test.
        for name in ("last_type", "last_value", "last_traceback", "last_exc"):
            vars(sys).pop(name, None)
