"""The parts of a request, as Python values."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .dtypes import DTYPES, FLOATS, Dtype

Json = dict[str, Any]
Spelling = Callable[[Dtype], object]
_OWN_FLAG = "--kassay-"


def spelled(value: Any, spell: Spelling) -> Any:
    """`value` with each {"dtype": NAME} in it replaced by a library's own dtype."""
    if isinstance(value, list):
        return [spelled(item, spell) for item in value]
    if not isinstance(value, dict):
        return float(value) if value in ("inf", "-inf", "nan") else value  # JSON has no such numbers
    if list(value) == ["dtype"] and isinstance(value["dtype"], str) and value["dtype"] in DTYPES:
        return spell(DTYPES[value["dtype"]])
    return {key: spelled(item, spell) for key, item in value.items()}


def dense_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


@dataclass(frozen=True)
class Arg:
    """A tensor in the image, or a scalar. An absent arg is a scalar whose value is None."""

    name: str
    dtype: str = ""
    shape: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()
    at: int | None = None
    value: bool | int | float | None = None
    returned: int | None = None
    packed: str = ""  # the 4-bit dtype whose pairs these bytes hold

    @staticmethod
    def parse(arg: Json) -> "Arg":
        if arg.get("absent"):
            return Arg(arg["name"])
        dtype = arg["dtype"]
        if "shape" not in arg:
            convert = float if dtype in FLOATS else bool if dtype == "bool" else int
            return Arg(arg["name"], dtype, value=convert(arg["value"]))
        shape = tuple(arg["shape"])
        strides = tuple(arg.get("strides", dense_strides(shape)))
        return Arg(
            arg["name"], dtype, shape, strides, arg["at"], returned=arg.get("returned"), packed=arg.get("packed", "")
        )

    @property
    def is_tensor(self) -> bool:
        return self.at is not None

    @property
    def span(self) -> range:
        """The bytes of the image from a tensor's first element to its last."""
        last = sum((size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True))
        length = 0 if 0 in self.shape else (last + 1) * DTYPES[self.dtype].size
        return range(self.at or 0, (self.at or 0) + length)


@dataclass(frozen=True)
class Kernel:
    source: str
    folder: str
    entry: str
    call: str | None
    params: Json
    options: Json
    flags: list[str]
    grid: tuple[int, ...] | None
    target: str
    arch: str
    include: tuple[str, ...] = ()
    block: tuple[int, ...] | None = None
    shared_bytes: int = 0
    alteration: dict[str, str] = field(default_factory=dict)  # how `kassay blame` wants it compiled

    @property
    def autotune_config(self) -> object:
        """The one param that is kassay's and not the kernel's."""
        return {**self.options, **self.params}.get("autotune_config")

    @property
    def keywords(self) -> Json:
        """The other params."""
        return {name: value for name, value in self.params.items() if name != "autotune_config"}

    @staticmethod
    def parse(kernel: Json, spell: Spelling) -> "Kernel":
        flags = kernel.get("flags") or []
        own = [flag.removeprefix(_OWN_FLAG).partition("=") for flag in flags if flag.startswith(_OWN_FLAG)]
        alteration = {name: value for name, _, value in own}
        param, _, number = alteration.get("param", "").partition("=")
        return Kernel(
            source=kernel.get("source") or "",
            folder=kernel.get("folder") or ".",
            entry=kernel.get("entry") or "",
            call=kernel.get("call") or None,
            params=spelled(kernel.get("params") or {}, spell) | ({param: int(number)} if param else {}),
            options=spelled(kernel.get("options") or {}, spell),
            flags=[flag for flag in flags if not flag.startswith(_OWN_FLAG)],
            grid=tuple(kernel["grid"]) if kernel.get("grid") else None,
            target=kernel.get("target") or "cuda",
            arch=kernel.get("arch") or "sm_90a",
            include=tuple(kernel.get("include") or ()),
            block=tuple(kernel["block"]) if kernel.get("block") else None,
            shared_bytes=kernel.get("shared_bytes") or 0,
            alteration=alteration,
        )


@dataclass
class Build:
    """One variant: what `compile` asked for, and the generated code kept so far."""

    mode: str
    kernel: Kernel
    args: list[Arg]
    out: Path
    code: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    spoils_worker: bool = False  # the next variant needs a new process

    @property
    def passed(self) -> list[Arg]:
        """The args that the kernel is given, which leaves out those that it returns."""
        return [arg for arg in self.args if arg.returned is None]

    def note(self, text: str) -> None:
        """Adds a line to the variant's result, whatever its verdict."""
        if text not in self.notes:
            self.notes.append(text)

    def keep(self, name: str, text: str) -> None:
        """Saves generated code, under a numbered name if a program of several kernels repeats one."""
        if name in self.code:
            if (self.out / name).read_text(encoding="utf-8") == text:
                return
            name = f"{len(self.code)}.{name}"
        (self.out / name).write_text(text, encoding="utf-8")
        self.code.append(name)
