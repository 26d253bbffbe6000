"""Finds out what a compiler printed, where its exception only says that something failed.

Standard error stays kassay's on the first try. Redirecting it would lose the last words of a compiler that aborts.
"""

import ctypes
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress


def failed_assertion() -> str:
    """The text of a C `assert` that this process survived, as MLIR lets it do once. glibc keeps it for debuggers."""
    try:
        record = ctypes.c_void_p.in_dll(ctypes.CDLL(None), "__abort_msg").value
    except ValueError:
        return ""
    return ctypes.string_at(record + ctypes.sizeof(ctypes.c_uint)).decode(errors="replace") if record else ""


def printed_by(failing: Callable[[], object]) -> str:
    """What `failing` writes to standard error on its way to an exception."""
    saved = os.dup(2)
    with tempfile.TemporaryFile() as captured:
        os.dup2(captured.fileno(), 2)
        try:
            with suppress(Exception):
                failing()
        finally:
            os.dup2(saved, 2)
            os.close(saved)
        captured.seek(0)
        return captured.read().decode(errors="replace")
