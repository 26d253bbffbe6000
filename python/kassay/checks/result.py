"""What `check` returns and raises."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Result:
    verdict: str
    # Relative: an error this large in any one element of any output would have been seen.
    smallest_error: float | None
    notes: list[str] = field(default_factory=list)
    # As in results.json: one for each autotuner config and explored size, or else just one.
    variants: list[dict[str, Any]] = field(default_factory=list, repr=False)


class Finding(AssertionError):
    """The kernel did not pass: it is at fault, or the check could not tell that it is not."""

    __module__ = "kassay"

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message, result)
        self.result = result
        self.verdict = result.verdict

    def __str__(self) -> str:
        return str(self.args[0])


class CannotCheck(RuntimeError):
    """Nothing is known of the kernel: the fault lies in the machine, the reference or an earlier test."""

    __module__ = "kassay"
