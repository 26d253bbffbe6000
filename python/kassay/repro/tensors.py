"""Statements that make a variant's args."""

import textwrap

from kassay_adapter.dtypes import DTYPES, FLOATS
from kassay_adapter.request import Arg, dense_strides

from .description import Allocation, NumberList
from .launch import LaunchRequest
from .spelling import literal, number, torch_dtype


def dtype_code(dtype: str) -> str:
    return torch_dtype(DTYPES[dtype])


def _listed(numbers: list[str]) -> str:
    one_line = ", ".join(map(number, numbers))
    if len(one_line) <= 70:
        return one_line
    lines = textwrap.wrap(one_line + ",", width=105, break_on_hyphens=False)
    return "".join(f"\n    {line}" for line in lines) + "\n"


def cpu_tensor(numbers: NumberList, shape: tuple[int, ...], statements: list[str]) -> str:
    """An expression. What must come before it is added to `statements`."""
    dtype = dtype_code(numbers.dtype)
    reshape = "" if len(shape) == 1 else f".reshape({', '.join(map(str, shape)) or '()'})"
    match numbers.form:
        case "constant":
            return f"torch.full({shape}, {number(numbers.numbers[0])}, dtype={dtype})"
        case "pattern":
            statements.append(f"i = torch.arange({numbers.count}){reshape}")
            return f"({numbers.formula})"
        case "listed":
            return f"torch.tensor([{_listed(numbers.numbers)}], dtype={dtype}){reshape}"
    return f"torch.from_file({literal(numbers.file)}, size={numbers.count}, dtype={dtype}){reshape}"


def memory_variable(allocation: Allocation) -> str:
    return f"{allocation.args[0].name}_memory"


def view_in(allocation: Allocation, arg: Arg, dtype: str, guard_bytes: int) -> str:
    offset = (guard_bytes + arg.span.start - allocation.start) // DTYPES[arg.dtype].size
    return f"{memory_variable(allocation)}.view({dtype}).as_strided({arg.shape}, {arg.strides}, {offset})"


def watched_allocations(request: LaunchRequest) -> list[Allocation]:
    """Those whose guard bands the program checks."""
    if request.symptom.kind != "guard_band":
        return []
    return [allocation for allocation in request.variant.allocations if allocation.holds(request.symptom.arg)]


class _ArgMaker:
    def __init__(self, request: LaunchRequest, device: str) -> None:
        self.statements: list[str] = []
        self._request = request
        self._inputs = request.variant.inputs
        self._device = device

    def allocate(self, allocation: Allocation) -> None:
        request = self._request
        first = allocation.args[0]
        is_alone = len(allocation.args) == 1 and first.at == allocation.start
        is_faithful = request.style.faithful and request.symptom.launches
        needs_guard_bands = is_faithful or allocation in watched_allocations(request)
        if allocation.page_edge is not None:
            self._allocate_in_pages(allocation)
        elif is_alone and first.strides == dense_strides(first.shape) and not needs_guard_bands:
            tensor = self._plain_tensor(first, allocation)
            self.statements.append(f"{request.variable(first)} = {tensor}")
        else:
            self._allocate_with_guard_bands(allocation)

    def _poisoned_bytes(self, count: int, poison: int) -> str:
        return f"torch.full(({count},), {poison:#x}, dtype=torch.uint8, device={literal(self._device)})"

    def _input(self, arg: Arg) -> str:
        return f"{cpu_tensor(self._inputs[arg.name], arg.shape, self.statements)}.to({dtype_code(arg.dtype)})"

    def _plain_tensor(self, arg: Arg, allocation: Allocation) -> str:
        dtype = dtype_code(arg.dtype)
        device = literal(self._device)
        if arg.name in self._inputs:
            return f"{self._input(arg)}.to({device})"
        if not self._request.symptom.launches:
            return f"torch.zeros({arg.shape}, dtype={dtype}, device={device})"
        if arg.dtype in FLOATS:
            return f"torch.full({arg.shape}, math.nan, dtype={dtype}, device={device})"
        return f"{self._poisoned_bytes(allocation.size, allocation.poison)}.view({dtype}).view({arg.shape})"

    def _allocate_with_guard_bands(self, allocation: Allocation) -> None:
        guard_bytes = self._request.variant.guard_bytes
        whole_words = (allocation.size + 7) // 8 * 8
        memory = self._poisoned_bytes(whole_words + 2 * guard_bytes, allocation.poison)
        self._make_views(allocation, memory, guard_bytes)

    def _allocate_in_pages(self, allocation: Allocation) -> None:
        layouts: list[tuple[int, tuple[int, ...], tuple[int, ...]]] = []
        if allocation.sparse:
            for arg in allocation.args:
                strides = tuple(stride * DTYPES[arg.dtype].size for stride in arg.strides)
                layouts.append((arg.span.start - allocation.start, arg.shape, strides))
        else:
            layouts.append((0, (allocation.size // 16,), (16,)))
        whole_words = (allocation.size + 7) // 8 * 8
        memory = f"paged_bytes({whole_words}, {allocation.page_edge}, {layouts}, {allocation.poison:#x})"
        self._make_views(allocation, memory, guard_bytes=0)

    def _make_views(self, allocation: Allocation, memory: str, guard_bytes: int) -> None:
        self.statements.append(f"{memory_variable(allocation)} = {memory}")
        for arg in allocation.args:
            variable = self._request.variable(arg)
            self.statements.append(f"{variable} = {view_in(allocation, arg, dtype_code(arg.dtype), guard_bytes)}")
            if arg.name in self._inputs:
                values = self._input(arg)
                self.statements.append(f"{variable}.copy_({values})")


def make_args(request: LaunchRequest, device: str) -> list[str]:
    maker = _ArgMaker(request, device)
    for allocation in request.variant.allocations:
        maker.allocate(allocation)
    scalars = [arg for arg in request.variant.args if arg.value is not None]
    return maker.statements + [f"{request.variable(arg)} = {literal(arg.value)}" for arg in scalars]
