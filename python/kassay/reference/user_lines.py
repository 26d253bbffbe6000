"""Finds the line of a user's function that is at fault."""

import inspect
import linecache
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

from kassay_adapter import Failure

Function = Callable[..., Any]


@contextmanager
def showing_line(function: Function) -> Iterator[None]:
    """Turns what the user's function raises into an error that shows their line."""
    try:
        yield
    except Failure:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        file = getattr(getattr(inspect.unwrap(function), "__code__", None), "co_filename", "")
        own = [frame for frame in frames if Path(frame.filename).is_relative_to(Path(file).parent)]
        last = [frame for frame in own if "site-packages" not in frame.filename] or own or frames
        cause = next(iter(str(error).strip().splitlines()), "")
        place = _line(last[-1].filename, last[-1].lineno or 0)
        raise Failure("error", f"{type(error).__name__}: {cause}, at {place}") from error


def _line(file: str, number: int) -> str:
    return f"{file}:{number}: {linecache.getline(file, number).strip()}"


def returning_line(function: Function, call: Callable[[], Any]) -> str:
    """Calls the function again, to see which of its lines returns."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    lines = []

    def note(frame: FrameType, event: str, _: object) -> None:
        if event == "return" and frame.f_code is code:
            lines.append(", at " + _line(frame.f_code.co_filename, frame.f_lineno))

    sys.setprofile(note)
    try:
        call()
    finally:
        sys.setprofile(None)
    return lines[-1] if lines else ""
