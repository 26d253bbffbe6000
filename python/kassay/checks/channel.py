"""JSON objects, one to a line, over a socket."""

import json
import socket

from kassay_adapter import Json


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self._lines = connection.makefile("rb")

    def send(self, message: Json) -> None:
        self.connection.sendall(json.dumps(message, allow_nan=False).encode() + b"\n")

    def receive(self) -> Json | None:
        """None once the other end has closed."""
        line = self._lines.readline()
        return json.loads(line) if line else None

    def close(self) -> None:
        self._lines.close()
        self.connection.close()
