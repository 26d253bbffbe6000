"""kassay's Python side: `check` for tests (docs/pytest.md), and the workers for Python compilers and for references.

Every worker and every pytest session imports this, so it imports neither torch nor NumPy.
"""

from kassay.checks.api import check, keep
from kassay.checks.result import CannotCheck, Finding, Result

__all__ = ["CannotCheck", "Finding", "Result", "check", "keep"]
