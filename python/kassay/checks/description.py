"""Writes a call as a suite, for `suite_of_check` in harness/sweep/test_files.cpp."""

import hashlib
import io
import zlib
from pathlib import Path

import numpy as np
import torch
from kassay_adapter import Json

from kassay.checks.accepting import judges_of
from kassay.checks.call import Call, Output
from kassay.checks.current import ACCEPT_SUFFIX, Address
from kassay.checks.held import Tensor
from kassay.checks.inputs import DTYPE_NAMES, Input

_STREAM_OF_GRADIENTS = 0x9E3779B9


def fingerprint(call: Call) -> int:
    """A worker runs the test anew, and must come to the same tensors."""
    inputs = [(one.name, tuple(one.given.shape), one.dtype) for one in call.inputs]
    outputs = [(output.name, output.shape, output.upstream) for output in call.outputs]
    return zlib.crc32(repr((inputs, outputs, list(call.gradients))).encode())


def _on_host(tensor: Tensor) -> Tensor:
    """In a dtype that NumPy has."""
    tensor = tensor.detach().cpu()
    return tensor.float() if tensor.is_floating_point() and tensor.element_size() < 4 else tensor


def _save(values: Tensor, folder: Path) -> str:
    stream = io.BytesIO()
    np.save(stream, values.contiguous().numpy())
    name = hashlib.sha256(stream.getbuffer()).hexdigest()[:32] + ".npy"
    (folder / name).write_bytes(stream.getbuffer())
    return name


def _is_mask(values: Tensor) -> bool:
    """Zeros and one other value, such as 1 or the lowest float."""
    others = values[values != 0]
    return bool(0 < len(others) < values.numel() and (others == others[0]).all())


def _looks_normal(tensor: Tensor) -> bool:
    values = _on_host(tensor)
    return bool(values.numel() >= 64 and values.mean().abs() < values.std() / 2 and (values != values.round()).any())


def _is_redrawn(one: Input, values: Tensor, call: Call) -> bool:
    if one.is_kept or call.options.inputs == "given" or _is_mask(values):
        return False
    # A kernel may count on the zeros in what it adds to.
    return not ((one.is_written or one.is_clobbered) and not values.any())


def _limits(values: Tensor, with_extremes: bool) -> Json:
    """Values of one sign, such as gates, probabilities and their logarithms, also keep to their range."""
    sizes = values[values.isfinite() & (values != 0)].double()
    if not len(sizes) or sizes.min() < 0 < sizes.max():
        return {}
    near, far = float(sizes.abs().min()), float(sizes.abs().max())
    if near == far:
        near /= 2
    if sizes[0] > 0:
        return {"min": min(near, 2.0**-24)} if with_extremes else {"min": near, "max": far}
    return {"max": -min(near, 2.0**-24)} if with_extremes else {"min": -far, "max": -near}


def _input_arg(one: Input, call: Call, folder: Path) -> Json:
    arg: Json = {"name": one.name, "dtype": DTYPE_NAMES[one.dtype], "shape": list(one.given.shape)}
    if one.is_written:
        arg["role"] = "inout"
    elif one.is_clobbered:
        arg["role"] = "clobbered"

    buffer = next(buffer for buffer in call.buffers if one.name in buffer.tensors)
    if (owner := next(iter(buffer.tensors))) != one.name:
        arg["alias"] = owner
    if offset := buffer.offset_of(one.name):
        arg["offset"] = offset
    if one.given.stride() != torch.empty(one.given.shape, device="meta").stride():
        arg["strides"] = list(one.given.stride())

    values = _on_host(one.given)
    if _is_redrawn(one, values, call):
        return arg | {"example": _save(values, folder)} | _limits(values, call.options.inputs == "all")
    return arg | {"file": _save(values, folder)}


def _upstream_arg(output: Output, generator: torch.Generator, folder: Path) -> Json:
    """Backward kernels commonly leave a result in the gradient that they were given."""
    values = torch.randn(output.shape, generator=generator, dtype=torch.float32, device="cpu")
    if values.numel() == 1:
        values = values.abs() + 0.5  # a loss's gradient scales all others, and must not hide them
    arg = {
        "name": output.upstream,
        "dtype": DTYPE_NAMES[output.dtype],
        "shape": list(output.shape),
        "role": "clobbered",
    }
    return arg | {"file" if values.numel() == 1 else "example": _save(values, folder)}


def _args(call: Call, folder: Path) -> list[Json]:
    # With the test's own seed, a gradient would equal the first tensor that the test drew.
    generator = torch.Generator().manual_seed(call.options.seed ^ _STREAM_OF_GRADIENTS)
    args = [_input_arg(one, call, folder) for one in call.inputs]
    args += [_upstream_arg(output, generator, folder) for output in call.outputs if output.upstream]
    returned = [(output.name, output.dtype, output.shape) for output in call.outputs]
    returned += [(name, one.dtype, tuple(one.given.shape)) for name, one in call.gradients.items()]
    for index, (name, dtype, shape) in enumerate(returned):
        args.append({"name": name, "dtype": DTYPE_NAMES[dtype], "shape": list(shape), "role": "out", "returned": index})
    return args


def _name_sizes(args: list[Json], call: Call) -> Json:
    """Makes an axis of each extent that exploring can move, and returns the axes. Equal extents move together.

    One stays if the call has it in any other way: as a number, or in a tensor that is kept, held or not dense.
    """
    arguments = call.arguments
    fixed = {0, 1, *arguments.integers}
    fixed.update(size for tensor in arguments.held + arguments.passed_through for size in tensor.shape)
    inputs = args[: len(call.inputs)]
    owners = {arg.get("alias") for arg in inputs}
    for arg in inputs:
        if arg.keys() & {"file", "strides", "alias"} or arg["name"] in owners:
            fixed.update(arg["shape"])
    names: dict[int, str] = {}
    for arg in inputs:
        for dimension, size in enumerate(arg["shape"]):
            if size not in fixed:
                names.setdefault(size, f"{arg['name']}_dim{dimension}")
    for arg in args:
        arg["shape"] = [names.get(size, size) for size in arg["shape"]]
    return {name: [size] for size, name in names.items()}


def _kinds_of_input(redrawn: list[Input], explores: bool) -> list[str]:
    if not redrawn:
        return ["given"]
    kinds = ["given", "exact", "shifted", "negative", "spikes"]
    # An example from `randn` is a normal draw already, and each kind costs an ensemble.
    if not all(_looks_normal(one.given) for one in redrawn):
        kinds.append("normal")
    return [*kinds, "specials"] if explores else kinds


def redraws(description: Json) -> bool:
    return bool(description["suite"].get("inputs") != ["given"])


def _described(address: Address, args: list[Json], target: str, options: Json) -> Json:
    kernel = {"toolchain": "torch", "call": str(address), "target": target, "options": options}
    suite = {"kernel": kernel, "args": args, "reference": {"python": str(address)}}
    return {"name": address.name, "file": str(address.file), "suite": suite}


def describe(call: Call, address: Address, folder: Path, explores: bool = False) -> Json:
    """The values go into `folder`. With `explores`, the run will explore even if the check does not ask to."""
    options = call.options
    args = _args(call, folder)
    judged = judges_of(call)
    for arg in args:
        if arg["name"] in judged:
            arg["accept"] = {"python": f"{address}{ACCEPT_SUFFIX}"}
    description = _described(address, args, call.device.type, {"fingerprint": fingerprint(call)})
    suite = description["suite"]
    suite["seed"] = options.seed
    explores = explores or bool(options.explore)
    redrawn = [one for one, arg in zip(call.inputs, args, strict=False) if "example" in arg]
    if options.inputs != "all" or not redrawn:
        suite["inputs"] = _kinds_of_input(redrawn, explores)
    suite["axes"] = _name_sizes(args, call) if explores else {}
    if options.explore:
        suite["explore"] = options.explore
    if options.configs == "all":
        suite["axes"]["config"] = ["all"]
        suite["kernel"]["params"] = {"autotune_config": "config"}
    if options.must_see is not None:
        suite["must_see"] = options.must_see
    if options.precision:
        suite["precision"] = {key: str(value) for key, value in options.precision.items()}
    elif call.autocast_dtype:
        suite["precision"] = {"intermediate": DTYPE_NAMES[call.autocast_dtype]}
    return description


def describe_unreached(address: Address) -> Json:
    """For a test that failed on the way. A worker will fail there too, and its reason becomes an `error`."""
    return _described(address, [{"name": "out", "dtype": "f32", "shape": [1], "role": "out", "returned": 0}], "cpu", {})
