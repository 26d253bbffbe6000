"""What a program must do, as harness/repro/python_program.cpp describes it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from kassay_adapter.request import Arg, Json, Kernel


@dataclass(frozen=True)
class Symptom:
    """What the program looks for."""

    kind: Literal["values", "input_overwritten", "guard_band", "crash", "hang", "compile_failure", "compile_hang"]
    arg: str  # empty: every output
    seconds: float  # what counts as a hang
    needs_late_inputs: bool = False
    shared_poison: int | None = None

    @property
    def launches(self) -> bool:
        return self.kind not in ("compile_failure", "compile_hang")

    @property
    def compares(self) -> bool:
        return self.kind in ("values", "input_overwritten", "guard_band")


@dataclass(frozen=True)
class Style:
    faithful: bool  # spare no detail of what the sweep did
    copied: bool  # leave the user's modules as files of their own
    launches: int


@dataclass(frozen=True)
class NumberList:
    """How the program comes by a list of numbers."""

    form: Literal["constant", "pattern", "listed", "file"]
    dtype: str  # what they are written as
    count: int
    numbers: list[str]  # as decimal text, or nan, inf or -inf; one for a constant
    formula: str  # of `i`, for a pattern
    file: str

    @staticmethod
    def parse(numbers: Json | None) -> "NumberList | None":
        return None if numbers is None else NumberList(**numbers)


@dataclass(frozen=True)
class Allocation:
    """One tensor, or several that overlap."""

    args: list[Arg]
    start: int  # in the image
    size: int
    poison: int  # the byte that fills it
    page_edge: int | None = None  # if set, only the pages that hold it are mapped, and one starts so many bytes in
    sparse: bool = False  # only those that hold its elements

    def holds(self, name: str) -> bool:
        return any(arg.name == name for arg in self.args)


@dataclass(frozen=True)
class WeightedSums:
    """Of the lines of an output, in which a bias shows that hides in the rounding of each element."""

    line: Literal["whole", "row", "column"]
    columns: int
    weights: NumberList
    name: str

    @staticmethod
    def parse(sums: Json | None) -> "WeightedSums | None":
        return None if sums is None else WeightedSums(**{**sums, "weights": NumberList(**sums["weights"])})


@dataclass(frozen=True)
class TensorCheck:
    """What one tensor must hold after the launch."""

    arg: Arg
    count: int  # of values compared
    computed: bool  # from the reference, to within `tolerance`; then `low` and `high` are unused
    tolerance: float
    low: NumberList
    high: NumberList | None  # None: `low` is exact
    positions: NumberList | None  # for an unordered output whose defined part is not its start
    unordered: bool
    sorted_run: int  # how many values are sorted together
    special: bool  # NaN is expected somewhere, or any value will do there
    signed_zeros: bool
    sums: WeightedSums | None  # if set, these are the values compared

    @staticmethod
    def parse(check: Json, args: dict[str, Arg]) -> "TensorCheck":
        lists = {key: NumberList.parse(check[key]) for key in ("low", "high", "positions")}
        return TensorCheck(**{**check, **lists, "arg": args[check["arg"]], "sums": WeightedSums.parse(check["sums"])})


@dataclass(frozen=True)
class Variant:
    """The failing variant, or its control."""

    label: str  # "threads = 256"
    kernel: Kernel  # its params and options hold each dtype as a `Dtype`
    args: list[Arg]
    guard_bytes: int
    allocations: list[Allocation]
    inputs: dict[str, NumberList]
    checks: list[TensorCheck]
    reference: list[Json]  # the name and syntax tree of each of the suite's entries

    @staticmethod
    def parse(variant: Json) -> "Variant":
        args = {arg["name"]: Arg.parse(arg) for arg in variant["args"]}
        allocations = [{**each, "args": [args[name] for name in each["args"]]} for each in variant["allocations"]]
        return Variant(
            label=variant["label"],
            kernel=Kernel.parse(variant["kernel"], spell=lambda dtype: dtype),
            args=list(args.values()),
            guard_bytes=variant["guard_bytes"],
            allocations=[Allocation(**allocation) for allocation in allocations],
            inputs={name: NumberList(**numbers) for name, numbers in variant["inputs"].items()},
            checks=[TensorCheck.parse(check, args) for check in variant["checks"]],
            reference=variant["reference"],
        )


@dataclass(frozen=True)
class Description:
    title: str
    toolchain_package: str  # has the `repro` module
    compiler_packages: list[str]  # stay imports, wherever they lie
    python_path: list[Path]
    symptom: Symptom
    style: Style
    fault: Variant
    control: Variant | None

    @staticmethod
    def parse(description: Json) -> "Description":
        return Description(
            title=description["title"],
            toolchain_package=description["toolchain_package"],
            compiler_packages=description["compiler_packages"],
            python_path=[Path(folder) for folder in description["python_path"]],
            symptom=Symptom(**description["symptom"]),
            style=Style(**description["style"]),
            fault=Variant.parse(description["fault"]),
            control=Variant.parse(description["control"]) if description["control"] else None,
        )
