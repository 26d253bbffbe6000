"""What an audit needs to know of a kernel, whichever compiler it is for."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass


@dataclass
class Kernel:
    name: str
    identity: Hashable  # tells apart the kernels that have one name
    parameters: Sequence[str]  # those that a caller passes
    source: Callable[[], str]
    returned: Sequence[str] = ()  # the outputs that its runtime allocates

    def adds_to(self, parameter: str) -> bool:
        """Whether an atomic add names this parameter as its target."""
        pattern = rf"(?i:atomic_?add)\w*\(\s*(?:[\w.]+\(\s*)*{re.escape(parameter)}\b"
        return bool(re.search(pattern, self.source()))
