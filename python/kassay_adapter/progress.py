"""Tells kassay when a compiler starts a tool, so that each of a wrapper's many compiles gets its own time limit."""

import os
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Progress:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._process = os.getpid()
        self._lock = threading.Lock()
        self._wanted = False
        sys.addaudithook(self._on_event)

    def adopt(self) -> None:
        """For a copy of the worker, which has a socket of its own. Other children must keep quiet."""
        self._process = os.getpid()

    @contextmanager
    def reported(self, wanted: bool) -> Iterator[None]:
        """Nothing is sent once this ends, since the reply must be the last line."""
        self._wanted = wanted
        try:
            yield
        finally:
            with self._lock:
                self._wanted = False

    def _on_event(self, event: str, _: object) -> None:
        if event == "subprocess.Popen" and os.getpid() == self._process:
            with self._lock:
                if self._wanted:
                    self._connection.sendall(b'{"status": "working"}\n')
