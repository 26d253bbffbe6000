"""kassay's worker for references and inputs that are NumPy or PyTorch functions."""

import inspect
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from kassay_adapter import Adapter, Failure, Json, installed, serve, sources
from kassay_adapter.dtypes import DTYPES
from kassay_adapter.image import map_file
from kassay_adapter.request import spelled

Function = Callable[..., Any]


def _wants_torch(function: Function) -> bool:
    """Goes by the function's annotations, then by the libraries that it names, then by those that its file imports."""
    function = inspect.unwrap(function)
    annotations = str(getattr(function, "__annotations__", ""))
    if "Tensor" in annotations or "ndarray" in annotations.lower():
        return "Tensor" in annotations
    scope = getattr(function, "__globals__", None)
    if scope is None:
        return str(getattr(function, "__module__", "")).startswith("torch")

    def libraries(names: Any) -> set[str]:
        found = (scope[name] for name in names if name in scope)
        homes = (item.__name__ if isinstance(item, ModuleType) else getattr(item, "__module__", "") for item in found)
        return {str(home).partition(".")[0] for home in homes} & {"torch", "numpy"}

    names = function.__code__.co_names
    return "torch" in names or "torch" in (libraries(names) or libraries(scope))


def _arguments(function: Function, available: Json) -> tuple[list[Any], Json]:
    positional, named = [], {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            given = inspect.signature(function).parameters
            named.update({key: value for key, value in available.items() if key not in given})
        elif name in available and parameter.kind is parameter.POSITIONAL_ONLY:
            positional.append(available[name])
        elif name in available:
            named[name] = available[name]
        elif parameter.default is parameter.empty and parameter.kind is not parameter.VAR_POSITIONAL:
            raise Failure("error", f"the function takes `{name}`, and the suite has only {', '.join(available)}")
    return positional, named


def _call_numpy(function: Function, inputs: Json, constants: Json) -> Any:
    import numpy as np

    positional, named = _arguments(function, {**spelled(constants, lambda dtype: dtype.name), **inputs})
    with np.errstate(all="ignore"):  # NaN and infinity are inputs like any other
        return function(*positional, **named)


def _call_torch(function: Function, inputs: Json, constants: Json) -> Any:
    import torch

    from kassay.reference.widening import Float32IsFloat64

    torch.set_default_dtype(torch.float64)
    if "seed" in constants:
        torch.manual_seed(int(constants["seed"]) % 2**64)
    tensors = {name: torch.from_numpy(array) for name, array in inputs.items()}
    constants = spelled(constants, lambda dtype: getattr(torch, dtype.name))
    positional, named = _arguments(function, {**constants, **tensors})
    with Float32IsFloat64():
        return function(*positional, **named)


def _by_output(result: Any, names: list[str]) -> list[Any]:
    if isinstance(result, dict):
        if missing := [name for name in names if name not in result]:
            raise Failure("error", f"the function's result has no `{missing[0]}`")
        return [result[name] for name in names]
    several = isinstance(result, tuple) or (isinstance(result, list) and len(names) > 1)
    results = list(result) if several else [result]
    if len(results) != len(names):
        raise Failure("error", f"the function gave {len(results)} results for {', '.join(names)}")
    return results


def _store(name: str, value: Any, place: Any) -> None:
    import numpy as np

    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
        value = (value.double() if value.is_floating_point() else value).numpy(force=True)
    array = np.asarray(value)
    if array.dtype.kind in "OUSc":
        raise Failure("error", f"the function gave a {type(value).__name__} for `{name}`, not real numbers")
    if array.ndim and array.shape != place.shape:
        raise Failure("error", f"the function gave shape {list(array.shape)} for `{name}`, not {list(place.shape)}")
    if array.dtype.kind == "f" and place.dtype.kind != "f" and not np.all(np.isfinite(array) & (array == array // 1)):
        raise Failure("error", f"the function gave values that are not whole numbers for `{name}`")
    np.copyto(place, array, casting="unsafe")


class ReferenceAdapter(Adapter):
    def hello(self) -> Json:
        installed.required_folder("numpy")
        versions = installed.versions("numpy", "torch")
        return {"version": versions["python"], "versions": versions, "contents": [], "targets": {"cpu": "run"}}

    def reference(self, request: Json) -> Json:
        import numpy as np

        memory = map_file(request["memory"]["path"], request["memory"]["bytes"])

        def view(tensor: Json) -> Any:
            return np.ndarray(tensor["shape"], DTYPES[tensor["dtype"]].name, memory, tensor["at"])

        function = sources.find_function(request["function"], request.get("folder", "."))
        constants = request.get("constants") or {}
        if "seed" in constants:
            np.random.seed(int(constants["seed"]) % 2**32)
        inputs = {tensor["name"]: view(tensor).copy() for tensor in request["inputs"]}  # it may work in place
        if _wants_torch(function):
            result = _call_torch(function, inputs, constants)  # whose uint64 has almost no operations
        else:
            unsigned = [tensor["name"] for tensor in request["inputs"] if tensor.get("unsigned")]
            inputs.update({name: inputs[name].view(np.uint64) for name in unsigned})
            result = _call_numpy(function, inputs, constants)
        outputs = request["outputs"]
        for tensor, value in zip(outputs, _by_output(result, [tensor["name"] for tensor in outputs]), strict=True):
            _store(tensor["name"], value, view(tensor))
        return {}


if __name__ == "__main__":
    serve(ReferenceAdapter())
