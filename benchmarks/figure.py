"""One row of the speed table."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar


@dataclass(frozen=True)
class Figure:
    HEADER: ClassVar[tuple[str, ...]] = ("work", "kassay", "beside", "result", "target", "met")

    work: str
    seconds: float
    beside: str
    result: float
    unit: str
    target: float
    at_least: bool
    timings: dict[str, float] = field(default_factory=dict)

    def cells(self) -> list[str]:
        met = self.result >= self.target if self.at_least else self.result <= self.target
        target = f"at {'least' if self.at_least else 'most'} {self.target:g}{self.unit}"
        result = f"{self.result:.2f}{self.unit}"
        return [self.work, f"{self.seconds:.2f} s", self.beside, result, target, "yes" if met else "no"]


def speedup(work: str, seconds: float, peers: dict[str, float], target: float) -> Figure:
    """How many times faster kassay is than the fastest of `peers`."""
    best = min(peers, key=lambda name: peers[name])
    beside = f"{best}: {peers[best]:.2f} s"
    return Figure(work, seconds, beside, peers[best] / seconds, "x faster", target, at_least=True, timings=peers)


def cost(work: str, seconds: float, base: str, base_seconds: float, target: float) -> Figure:
    """How many times longer kassay takes than `base`."""
    beside = f"{base}: {base_seconds:.2f} s"
    ratio = seconds / base_seconds
    return Figure(work, seconds, beside, ratio, "x the time", target, at_least=False, timings={base: base_seconds})
