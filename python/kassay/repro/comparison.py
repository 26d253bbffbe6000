"""Statements that say what a launch should leave in memory, and count what it did not."""

from kassay_adapter.dtypes import DTYPES, FLOATS

from .description import Allocation, TensorCheck, WeightedSums
from .launch import LaunchRequest
from .reference import translate_reference
from .tensors import cpu_tensor, dtype_code, memory_variable, view_in, watched_allocations

_GUARDED_ALLOCATIONS = '''\
class Guarded(torch.overrides.TorchFunctionMode):
    """Puts guard bands round the tensors that the kernel's host code allocates."""

    bands = []

    def __torch_function__(self, func, types, args=(), kwargs=None):
        made = func(*args, **(kwargs or {{}}))
        if func not in (torch.empty, torch.empty_like, torch.zeros, torch.zeros_like) or type(made) is not torch.Tensor:
            return made
        block = torch.full((made.nbytes + 2 * {size},), 0x7B, dtype=torch.uint8, device=made.device)
        self.bands += [block[:{size}], block[-{size}:]]
        return block[{size}:-{size}].view(made.dtype).view(made.shape).copy_(made)'''


def watches_host_allocations(request: LaunchRequest) -> bool:
    """A wrapper's own buffers are reported under the name of an arg that the program does not allocate."""
    return request.symptom.kind == "guard_band" and not watched_allocations(request)


def expectations(request: LaunchRequest) -> list[str]:
    """They come before the launch, which may change the inputs."""
    statements: list[str] = []
    for check in request.variant.checks:
        name = check.arg.name
        shape = (check.count,) if check.unordered or check.sums else check.arg.shape
        if request.symptom.kind == "input_overwritten":
            before = f"{request.variable(check.arg)}.cpu().to({dtype_code(check.low.dtype)}, copy=True)"
            statements.append(f"{name}_expected = {before}")
        elif check.computed:
            statements += translate_reference(request, name)
        elif check.high:
            statements.append(f"{name}_low = {cpu_tensor(check.low, shape, statements)}")
            statements.append(f"{name}_high = {cpu_tensor(check.high, shape, statements)}")
        else:
            statements.append(f"{name}_expected = {cpu_tensor(check.low, shape, statements)}")
    return statements


def _weighted_sums(actual: str, sums: WeightedSums, statements: list[str]) -> str:
    weights = cpu_tensor(sums.weights, (sums.weights.count,), statements)
    variable = f"{actual}_weights"
    statements.append(f"{variable} = {weights}  # A bias that hides in each element shows in their sums.")
    weighted = f"torch.where({variable} == 0, 0, {variable} * {actual}.cpu().double().flatten())"
    if sums.line == "whole":
        return f"{weighted}.sum()"
    return f"{weighted}.view(-1, {sums.columns}).sum({1 if sums.line == 'row' else 0})"


def _actual_values(request: LaunchRequest, check: TensorCheck, statements: list[str]) -> str:
    actual = request.variable(check.arg)
    if check.arg.dtype == "bool":
        actual += ".view(torch.uint8)"
    if check.sums:
        return _weighted_sums(actual, check.sums, statements)
    if not check.unordered:
        return actual
    defined = cpu_tensor(check.positions, (check.count,), statements) if check.positions else f":{check.count}"
    actual += f".cpu().to({dtype_code(check.low.dtype)}).flatten()[{defined}]"
    if check.sorted_run == check.count:
        return f"{actual}.sort().values"
    return f"{actual}.view(-1, {check.sorted_run}).sort().values.flatten()"


def _as_stored(values: str, dtype: str) -> str:
    """Rounded as the kernel's store rounds them, in a dtype that torch can compare."""
    rounded = f"{values}.to({dtype_code(dtype)})"
    if dtype not in FLOATS:
        return f"{rounded}.long()"
    return f"{rounded}.float()" if DTYPES[dtype].size < 4 else rounded


def _count_in_tensor(request: LaunchRequest, check: TensorCheck, statements: list[str]) -> str:
    name = check.arg.name
    if check.computed and check.tolerance > 0:
        limits = f"{name}_expected.double() - {check.tolerance:.2g}, show, {name}_expected + {check.tolerance:.2g}"
    elif check.computed:
        limits = _as_stored(f"{name}_expected", check.arg.dtype) + ", show"
    elif check.high:
        limits = f"{name}_low, show, {name}_high"
    else:
        limits = f"{name}_expected, show"
    title = check.sums.name if check.sums else name
    return f'count_wrong("{title}", {_actual_values(request, check, statements)}, {limits})'


def _count_in_guard_bands(request: LaunchRequest, allocation: Allocation, statements: list[str]) -> str:
    for arg in allocation.args:
        size = DTYPES[arg.dtype].size
        poison = int.from_bytes(bytes([allocation.poison] * size), "little")
        elements = view_in(allocation, arg, f"torch.int{8 * size}", request.variant.guard_bytes)
        statements.append(f"{elements}.fill_({poison:#x})  # Only these may be written.")
    memory = memory_variable(allocation)
    return f'count_wrong("{memory}", {memory}, torch.tensor({allocation.poison:#x}), show)'


def comparisons(request: LaunchRequest) -> list[str]:
    """They end by returning the number of wrong values."""
    statements: list[str] = []
    counts = [_count_in_tensor(request, check, statements) for check in request.variant.checks]
    counts += [_count_in_guard_bands(request, each, statements) for each in watched_allocations(request)]
    if watches_host_allocations(request):
        bands = "torch.cat([band.cpu() for band in Guarded.bands])"
        counts.append(f'count_wrong("guard bands", {bands}, torch.tensor(0x7B), show)')
    return [*statements, f"return {' + '.join(counts) or 0}"]


def _count_wrong(checks: list[TensorCheck]) -> str:
    """With only the lines that these checks need."""
    has_ranges = any(check.high or check.tolerance > 0 for check in checks)
    body = ["actual, expected = torch.broadcast_tensors(actual.cpu().to(expected.dtype), expected)"]
    if has_ranges:
        parameters = "name, actual, expected, show, high=None"
        body.append("high = expected if high is None else high.expand_as(expected)")
        body.append("right = (expected <= actual) & (actual <= high)")
        same_sign = "(actual.signbit() == expected.signbit()) | (actual.signbit() == high.signbit())"
        allows_nan = "(expected.isnan() | (high - expected).isinf())"
        wanted = "{expected[at].item()} to {high[at].item()}"
    else:
        parameters = "name, actual, expected, show"
        body.append("right = actual == expected")
        same_sign = "(actual.signbit() == expected.signbit())"
        allows_nan = "expected.isnan()"
        wanted = "{expected[at].item()}"
    if any(check.signed_zeros for check in checks):
        body.append(f"right &= (actual != 0) | {same_sign}")
    if any(check.special for check in checks):
        body.append(f"right |= actual.isnan() & {allows_nan}")
    body.append("for at in map(tuple, (~right).nonzero()[: 5 if show else 0].tolist()):")
    body.append('    print(f"{name}{list(at)}: expected ' + wanted + ', actual {actual[at].item()}")')
    body.append("return int((~right).sum())")
    return "\n    ".join([f"def count_wrong({parameters}):", *body])


def comparison_helpers(requests: list[LaunchRequest]) -> list[str]:
    """The definitions that the comparisons of these variants use."""
    helpers = [_count_wrong([check for request in requests for check in request.variant.checks])]
    if any(map(watches_host_allocations, requests)):
        helpers.append(_GUARDED_ALLOCATIONS.format(size=requests[0].variant.guard_bytes))
    return helpers
