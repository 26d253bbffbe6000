"""A check under plain pytest, or in any other program: this process is the worker."""

import hashlib
import sys
import tempfile
import threading
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import torch
from kassay_adapter import Json

from kassay.checks import child, current
from kassay.checks.call import Call, MissingOutput
from kassay.checks.current import Address
from kassay.checks.description import describe, redraws
from kassay.checks.held import Holdings
from kassay.checks.options import Options
from kassay.checks.result import CannotCheck, Finding, Result
from kassay.checks.state import autotuners_restored, device_error, random_state_restored
from kassay.checks.verdict import conclude
from kassay.checks.worker import CheckAdapter, CheckSession

# There is one child, and a check changes settings of the whole process.
_one_at_a_time = threading.Lock()


class _CallersAdapter(CheckAdapter):
    def hello(self) -> Json:
        # Nothing is cached, so the compiler's files need no hash. A probe would use up the caller's torch.compile.
        return super().hello() | {"contents": [], "probe": False}

    def load(self, mode: str) -> None:
        """The caller's compilers keep their caches."""


class _CallersSession(CheckSession):
    def _load(self, mode: str) -> Json:
        return {}  # the caller's garbage collector is left alone


def _note_device_fault(culprit: str) -> None:
    if not current.device_fault and (error := device_error()):
        current.device_fault = (
            f"the GPU faulted in {culprit} ({error}), and this process cannot use it again. "
            "Run the other tests without that one, or with `kassay run`, which isolates each check"
        )


def _uses_gpu(options: Options) -> bool:
    holdings = Holdings(options.kernel, [("args", options.args), ("kwargs", options.kwargs)])
    return any(one.tensor.is_cuda for one in holdings.tensors)


def _sweep(call: Call, address: Address, session: CheckSession, folder: Path) -> tuple[Json, Json]:
    if not address.file.is_file() or address.file.suffix != ".py":
        address = replace(address, file=folder / "caller.py", is_test=False)  # as in a notebook
        address.file.touch()
    # First, since after a trial call that faults no value can be read. Its launch will then be the `crash`.
    description = describe(call, address, folder)
    if call.needs_trial_call:
        call.take_dtypes_from_trial_call()
        if not device_error():
            description = describe(call, address, folder)
    # Another closure may come under the same name, and must not get this one's references.
    description["suite"]["x-folder"] = str(folder)
    request = {"op": "check", "check": description, "folder": str(folder), "python": sys.executable}
    if current.results_folder:
        request["keep_in"] = str(current.results_folder / hashlib.sha256(address.name.encode()).hexdigest())
    return description, child.ask(request, session.answer)


def run_check(address: Address, options: Options) -> Result | Exception:
    """An exception is returned, so that its traceback ends at the test's own line."""
    _note_device_fault("an earlier test")
    if current.device_fault and _uses_gpu(options):
        return CannotCheck(current.device_fault)
    with ExitStack() as stack:
        stack.enter_context(_one_at_a_time)
        stack.enter_context(random_state_restored())
        stack.enter_context(autotuners_restored())
        stack.callback(_note_device_fault, address.name)
        call = Call(options)
        stack.enter_context(call.callers_tensors_restored())
        if call.device.type == "cuda":
            stack.enter_context(torch.cuda.device(call.device))
        session = _CallersSession(_CallersAdapter(call))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="kassay-check-")))
        description, reply = _sweep(call, address, session, folder)

    if reply["status"] != "ok":
        return ValueError(f"kassay cannot check these `args`, with this `precision`: {reply['message']}")
    outcome = conclude(reply["variants"], redraws(description), address.is_test)
    if isinstance(outcome, Result) or not session.errors:
        return outcome
    if isinstance(session.errors[0], MissingOutput):
        return ValueError(session.errors[0].message)
    if not isinstance(outcome, Finding) or outcome.verdict not in ("wrong", "flaky", "inconclusive"):
        outcome.__cause__ = session.errors[0]
    return outcome
