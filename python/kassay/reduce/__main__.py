"""A worker. Its first request names a source, and each later one says which of the last candidates were accepted.

The first reply has the whole source as its one candidate, and the last has none.
"""

import json
import re
import socket
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from kassay.repro.source import kernel_source

from . import python_source
from .search import Candidate, Search

_SOCKET = 3
_CPP_SUFFIXES = {".c", ".cc", ".cpp", ".cxx", ".c++", ".cu", ".cuh", ".h", ".hpp", ".hip"}


class CannotReduce(Exception):
    pass


def _language(file: Path, parsers: str) -> ModuleType:
    if file.suffix == ".py":
        return python_source
    if file.suffix.lower() not in _CPP_SUFFIXES:
        raise CannotReduce(f"there is no parser for `{file.suffix}` files")
    sys.path.append(parsers)
    try:
        from . import cpp_source
    except ImportError:
        raise CannotReduce("that needs `pip install tree-sitter tree-sitter-cuda` in kassay's Python") from None
    return cpp_source


def _whole_text(file: Path, entry: str, request: dict[str, Any]) -> bytes:
    if "text" in request:
        return str(request["text"]).encode()
    if file.suffix == ".py" and request["is_built_in"]:
        # What the entry reaches in the user's other modules is pasted in, to be reduced too.
        source = kernel_source(str(file), [entry], [], request["installed"], copied=False)
        if not source.beside:
            return source.text.encode()
    return file.read_bytes()


def main() -> None:
    channel = socket.socket(fileno=_SOCKET).makefile("rw", encoding="utf-8")

    def exchange(reply: dict[str, object]) -> list[bool]:
        print(json.dumps(reply), file=channel, flush=True)
        return list(json.loads(channel.readline() or sys.exit())["accepted"])

    def test(candidates: list[Candidate]) -> list[bool]:
        described = [{"text": each.text.decode(errors="replace"), "args": each.args} for each in candidates]
        return exchange({"status": "ok", "candidates": described})

    request = json.loads(channel.readline())
    file = Path(request["file"])
    try:
        language = _language(file, request["parsers"])
        # `make(8).kernel` is reached through `make`, and `space::gemm<8>` is called `gemm`.
        entry = re.split(r"[(<.]", request["entry"])[0].rpartition("::")[2].strip()
        whole = Candidate(language.tidy(_whole_text(file, entry, request)), request["args"])
    except (CannotReduce, SyntaxError) as error:
        exchange({"status": "error", "message": str(error)})
        return
    test([whole])
    Search(language, entry, request["launches"], whole, test, request["batch"]).run()
    test([])


if __name__ == "__main__":
    main()
