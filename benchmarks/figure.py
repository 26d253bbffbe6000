"""One row of the speed table."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar


@dataclass(frozen=True)
class Figure:
    HEADER: ClassVar[tuple[str, ...]] = ("work", "kassay", "beside", "result")

    work: str
    seconds: float
    beside: str
    result: float
    unit: str
    timings: dict[str, float] = field(default_factory=dict)

    def cells(self) -> list[str]:
        return [self.work, f"{self.seconds:.2f} s", self.beside, f"{self.result:.2f}{self.unit}"]


def speedup(work: str, seconds: float, peers: dict[str, float]) -> Figure:
    """How many times faster kassay is than the fastest of `peers`."""
    best = min(peers, key=lambda name: peers[name])
    beside = f"{best}: {peers[best]:.2f} s"
    return Figure(work, seconds, beside, peers[best] / seconds, "x faster", timings=peers)


def cost(work: str, seconds: float, base: str, base_seconds: float) -> Figure:
    """How many times longer kassay takes than `base`."""
    beside = f"{base}: {base_seconds:.2f} s"
    ratio = seconds / base_seconds
    return Figure(work, seconds, beside, ratio, "x the time", timings={base: base_seconds})
