"""For `accuracy.py --as-checks`: each published operation as one `kassay.check` call, as a test would write it."""

from __future__ import annotations

import math
import multiprocessing
import os
import re
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from driver import ROOT, Bench, Json
from published.catalogue import OPERATIONS
from published.operation import DTYPES, Operation, Tensor

# What the operations' `value` keys call, where torch has no function that does the same.
_FUNCTIONS = {
    "softmax": lambda x: x.softmax(-1),
    "log_softmax": lambda x: x.log_softmax(-1),
    "rms_norm": lambda x: x * x.square().mean(-1, keepdim=True).rsqrt(),
    "sqrt": lambda x: x.sqrt() if torch.is_tensor(x) else math.sqrt(x),
}
# In bf16 the first one's default check is `inconclusive`, and advises this. The other fails only on huge values.
_NEED_ALL_INPUTS = {"liger_sparsemax", "liger_modulated_rms_norm"}


def divisor_of(name: str, keys: Json) -> int | None:
    """A check draws at the scale of what it is given. To divide inside would enlarge a gradient, past f16's range."""
    scaled = re.fullmatch(rf"{name} / (\d+)", keys.get("value", ""))
    return int(scaled[1]) if scaled else None


def drawn(shape: Any, keys: Json) -> Tensor:
    if "dtype" in keys:
        return torch.randint(keys["min"], keys["max"] + 1, shape)
    if "min" in keys and "max" in keys:
        return torch.empty(shape).uniform_(keys["min"], keys["max"])
    return torch.randn(shape).clamp(keys.get("min", -math.inf), keys.get("max", math.inf))


def example_args(operation: Operation, dtype: str, device: str) -> list[Tensor]:
    args = []
    for name, shape in operation.inputs.items():
        keys = operation.keys.get(name, {})
        values = drawn(shape, keys)
        if divisor := divisor_of(name, keys):
            values /= divisor
        tensor = values.to(device, DTYPES[dtype] if values.is_floating_point() else None)
        args.append(tensor.requires_grad_(name in operation.gradients.split()))
    return args


def prepared(operation: Operation, tensors: Sequence[Tensor]) -> list[Tensor]:
    """An input that must satisfy something, as a unit vector does, is worked out inside what is checked."""
    values = dict(zip(operation.inputs, tensors, strict=True))
    for name, tensor in values.items():
        keys = operation.keys.get(name, {})
        if (formula := keys.get("value")) and not divisor_of(name, keys):
            # An input may be named after the function that gives it.
            called = re.findall(r"(\w+)\(", formula)
            wide = {other: value.float() for other, value in values.items() if other not in called}
            values[name] = eval(formula, vars(torch) | _FUNCTIONS | wide).to(tensor.dtype)
    return list(values.values())


@contextmanager
def first_configs(target: str) -> Iterator[None]:
    """As the suites do: a search through every config would take minutes."""
    if target == "cpu":
        yield
        return
    from kassay.toolchains.triton.tuning import Choice
    from kassay_adapter.patching import replaced
    from triton.runtime.autotuner import Autotuner

    choice = Choice(0, hooks=True)
    with replaced(Autotuner, "run", lambda tuner, *args, **named: choice.run(tuner, args, named)):
        yield


def stored_as(result: Any, dtype: str) -> Any:
    """The suites declare every output in the operation's dtype."""
    if isinstance(result, tuple):
        return tuple(stored_as(part, dtype) for part in result)
    return result.to(DTYPES[dtype])


def check_one(name: str, dtype: str, target: str, seed: int) -> Json:
    import kassay

    os.environ["TRITON_F32_DEFAULT"] = "ieee"
    torch.backends.cudnn.allow_tf32 = False
    torch.manual_seed(seed)
    operation = OPERATIONS[name]

    def kernel(*tensors: Tensor) -> Any:
        return stored_as(operation.kernel(*prepared(operation, tensors)), dtype)

    def reference(*tensors: Tensor) -> Any:
        with torch.device(tensors[0].device):  # the references were written for the CPU
            return operation.reference(*prepared(operation, tensors))

    start = time.perf_counter()
    try:
        with first_configs(target):
            args = example_args(operation, dtype, target)
            inputs = "all" if name in _NEED_ALL_INPUTS else None
            verdict, detail = kassay.check(kernel, reference, args, clobbers=True, seed=seed, inputs=inputs).verdict, ""
    except kassay.Finding as finding:
        verdict, detail = finding.verdict, str(finding)
    except (kassay.CannotCheck, ValueError) as error:
        verdict, detail = "error", str(error)
    seconds = time.perf_counter() - start
    print(f"{name} {dtype}: {verdict} in {seconds:.1f} s. {detail}", file=sys.stderr, flush=True)
    return {"operation": name, "dtype": dtype, "verdict": verdict, "detail": detail, "seconds": seconds}


def check_all(bench: Bench, operations: list[Operation], target: str, seed: int) -> list[Json]:
    # The package that belongs with the program: that of its build tree or installation, or else this clone's.
    homes = [folder / "share/kassay/adapters" for folder in bench.kassay.parents[:2]]
    sys.path.insert(0, str(next(filter(Path.is_dir, homes), ROOT / "python")))
    os.environ.update(bench.caches("kassay"), KASSAY_PROGRAM=str(bench.kassay), OMP_NUM_THREADS="1")
    slowest_first = sorted(operations, key=lambda operation: (-operation.cost, operation.name))
    with ProcessPoolExecutor(bench.jobs, multiprocessing.get_context("spawn")) as pool:
        calls = [pool.submit(check_one, one.name, dtype, target, seed) for one in slowest_first for dtype in one.dtypes]
        return [call.result() for call in calls]
