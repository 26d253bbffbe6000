"""kassay's worker for a test file. It runs a test as far as the check that is asked for, and serves from there."""

import json
import os
import socket
import sys
from pathlib import Path

from kassay_adapter import Json, caches, forking
from kassay_adapter.progress import Progress
from kassay_adapter.server import Session

from kassay.checks import current
from kassay.checks.channel import Channel
from kassay.checks.current import Address
from kassay.checks.options import Options
from kassay.toolchains.torch.adapter import FunctionAdapter

_SOCKET = 3


def _address_in(request: Json | None) -> Address | None:
    text = request and (request.get("function") or request.get("kernel", {}).get("call"))
    return Address.parse(text) if text else None


class _Worker:
    def __init__(self) -> None:
        os.set_inheritable(_SOCKET, False)
        self._channel = Channel(socket.socket(fileno=_SOCKET))
        self._progress = Progress(self._channel.connection)
        self._outside_tests = Session(FunctionAdapter())
        self._folder: Path | None = None
        self._request = json.loads(sys.argv[1]) if sys.argv[1:] else self._channel.receive()

    def serve(self) -> None:
        while self._request is not None:
            address = _address_in(self._request)
            if forking.answer_fork(self._request, self._channel.connection, self._progress):
                self._request = self._channel.receive()
            elif address is None:
                self._answer(self._outside_tests)
            elif self._folder is None or (self._folder == address.file.parent and not self._wants_reload()):
                self._folder = address.file.parent
                self._run_test(address)
            else:
                self._start_anew()

    def _wants_reload(self) -> bool:
        return bool(self._request and self._request.get("reload"))

    def _answer(self, session: Session) -> None:
        assert self._request is not None
        with self._progress.reported(self._request.get("progress", False)):
            reply = session.answer(self._request)
        self._reply(reply)

    def _reply(self, reply: Json) -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        self._channel.send(reply)
        self._request = self._channel.receive()

    def _start_anew(self) -> None:
        """pytest cannot import anything anew, and another folder's modules may have the names of those loaded."""
        os.set_inheritable(_SOCKET, True)
        words = sys.orig_argv[: len(sys.orig_argv) - len(sys.argv[1:])]
        os.execv(sys.executable, [*words, json.dumps(self._request)])

    def _run_test(self, address: Address) -> None:
        if "KASSAY_SCRATCH" in os.environ:  # a worker for references has none
            caches.isolate()
        import pytest
        from kassay_adapter import torch_compile

        from kassay.checks.call import Call
        from kassay.checks.running import Tests
        from kassay.checks.worker import CheckAdapter, CheckSession

        was_reached = False

        def stand_in(reached: Address, options: Options) -> None:
            nonlocal was_reached
            if reached.number != address.number:
                return
            call = Call(options)
            session = CheckSession(CheckAdapter(call))
            was_reached = True
            with call.callers_tensors_restored():
                self._answer(session)
                while _address_in(self._request) == address and not self._wants_reload():
                    self._answer(session)
            pytest.skip("the rest of the test is not needed")

        torch_compile.forget_compiled_code()
        current.stand_in = stand_in
        tests = Tests(address.file, lambda name: name == address.test)
        tests.run("--tb=short", "--no-summary")
        if not was_reached:
            why = next(iter(tests.failures.values()), "it is gone or skipped, or has no such check")
            self._reply({"status": "error", "message": f"the test did not reach check {address.number}: {why}"})


if __name__ == "__main__":
    _Worker().serve()
