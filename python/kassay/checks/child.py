"""The one `kassay serve-checks` that this process keeps."""

import atexit
import os
import socket
import subprocess
from collections.abc import Callable
from contextlib import suppress

from kassay_adapter import Json

from kassay.checks.channel import Channel
from kassay.checks.result import CannotCheck
from kassay.program import find_program, program_environment


class _Child:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        ours.settimeout(None)
        with theirs:
            # In a session of its own, so that Ctrl-C reaches only the test.
            self.process = subprocess.Popen(
                [find_program(), "serve-checks"],
                stdin=theirs.fileno(),
                env=program_environment(),
                start_new_session=True,
            )
        self.channel = Channel(ours)
        self.parent = os.getpid()


_child: _Child | None = None


@atexit.register
def _end_child() -> None:
    """It has nothing to save, and its janitor removes its files."""
    global _child
    child, _child = _child, None
    if child and child.parent == os.getpid():
        child.channel.close()
        child.process.kill()
        child.process.wait()


def ask(request: Json, answer: Callable[[Json], Json] | None = None) -> Json:
    """Until the program replies, it may make requests of its own, which go to `answer`."""
    global _child
    if _child is None or _child.parent != os.getpid() or _child.process.poll() is not None:
        _end_child()
        _child = _Child()
    channel = _child.channel
    try:
        with suppress(ConnectionError):
            channel.send(request)
            while (message := channel.receive()) is not None:
                if "op" not in message or answer is None:
                    return message
                channel.send(answer(message))
        raise CannotCheck(f"the kassay program ended with status {_child.process.wait()}")
    except BaseException:
        _end_child()  # it is in the middle of this request
        raise
