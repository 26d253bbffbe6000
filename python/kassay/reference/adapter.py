"""kassay's worker for references and inputs that are NumPy or PyTorch functions."""

import ctypes
import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from kassay_adapter import Adapter, Failure, Json, installed, serve, sources
from kassay_adapter.dtypes import DTYPES
from kassay_adapter.image import map_file
from kassay_adapter.request import spelled

from kassay.reference.heap import keep_freed_memory
from kassay.reference.user_lines import Function, returning_line, showing_line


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


@contextmanager
def _rounding_towards(direction: int | None) -> Iterator[None]:
    if direction is None:
        yield
        return
    library = ctypes.CDLL("libm.so.6")
    before = library.fegetround()
    library.fesetround(direction)
    try:
        yield
    finally:
        library.fesetround(before)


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

    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        if value.dtype == torch.float64 and place.dtype == np.float64 and value.shape == place.shape:
            torch.from_numpy(place).copy_(value.detach())  # from a GPU, with no copy between
            return
        value = (value.double() if value.is_floating_point() else value).numpy(force=True)
    array = np.asarray(value)
    if array.dtype.kind in "OUSc":
        raise Failure("error", f"the function gave a {type(value).__name__} for `{name}`, not real numbers")
    if array.ndim and array.shape != place.shape:
        raise Failure("error", f"the function gave shape {list(array.shape)} for `{name}`, not {list(place.shape)}")
    if array.dtype.kind == "f" and place.dtype.kind != "f" and not np.all(np.isfinite(array) & (array == array // 1)):
        raise Failure("error", f"the function gave values that are not whole numbers for `{name}`")
    np.copyto(place, array, casting="unsafe")


class _Request:
    """One `reference` request: the function, and its tensors in the shared memory."""

    def __init__(self, function: Function, request: Json) -> None:
        import numpy as np

        self._result_names = [tensor["name"] for tensor in request["outputs"]]
        used = [tensor for tensor in request["outputs"] if not tensor.get("unused")]
        self._request: Json = {**request, "outputs": used}
        self._memory = map_file(request["memory"]["path"], request["memory"]["bytes"], at_once=True)
        self._function = function
        self._ensemble: Any = None
        self._seat: Any = None
        self._torch = _wants_torch(self._function)
        self._inputs = {tensor["name"]: self._view(tensor) for tensor in request["inputs"]}
        if not self._torch:  # whose uint64 has almost no operations
            unsigned = [tensor["name"] for tensor in request["inputs"] if tensor.get("unsigned")]
            self._inputs.update({name: self._inputs[name].view(np.uint64) for name in unsigned})

    def _view(self, tensor: Json, shift: int = 0) -> Any:
        import numpy as np

        return np.ndarray(tensor["shape"], DTYPES[tensor["dtype"]].name, self._memory, tensor["at"] + shift)

    def _call(self, inputs: Json) -> Any:
        import numpy as np

        constants = self._request.get("constants") or {}
        seed = int(constants.get("seed", 0))
        np.random.seed(seed % 2**32)
        if self._torch:
            import torch

            torch.default_generator.manual_seed(seed % 2**64)
            constants = spelled(constants, lambda dtype: getattr(torch, dtype.name))
        else:
            constants = spelled(constants, lambda dtype: dtype.name)
        positional, named = _arguments(self._function, {**constants, **inputs})
        return self._function(*positional, **named)

    def _outputs(self, result: Any) -> list[Any]:
        names = [tensor["name"] for tensor in self._request["outputs"]]
        # An output that `accept` judges may be given or left out.
        if isinstance(result, tuple | list) and len(result) == len(self._result_names) > len(names):
            result = dict(zip(self._result_names, result, strict=True))
        return _by_output(result, names) if names else []

    def _store(self, values: list[Any], shift: int = 0) -> None:
        for tensor, value in zip(self._request["outputs"], values, strict=True):
            _store(tensor["name"], value, self._view(tensor, shift))

    def _call_in_f64(self) -> Any:
        copies = {name: array.copy() for name, array in self._inputs.items()}  # it may work in place
        with showing_line(self._function), _rounding_towards(self._request.get("rounding_direction")):
            if not self._torch:
                return self._call(copies)
            import torch

            from kassay.reference.widening import Float32IsFloat64

            with Float32IsFloat64():
                return self._call({name: torch.from_numpy(array) for name, array in copies.items()})

    def _call_natively(self) -> Any:
        dtypes = {tensor["name"]: DTYPES[tensor["declared"]].name for tensor in self._request["inputs"]}
        floats = {name: array for name, array in self._inputs.items() if array.dtype.kind == "f"}
        copies = {name: array.copy() for name, array in self._inputs.items()}
        with showing_line(self._function):
            if not self._torch:
                return self._call(copies | {name: array.astype(dtypes[name]) for name, array in floats.items()})
            import torch

            torch.set_default_dtype(torch.float32)
            tensors = {name: torch.from_numpy(array) for name, array in copies.items()}
            return self._call(tensors | {name: tensors[name].to(getattr(torch, dtypes[name])) for name in floats})

    def _run_once(self) -> None:
        call = self._call_natively if self._request.get("native") else self._call_in_f64
        result = call()
        try:
            self._store(self._outputs(result))
        except Failure as misfit:
            raise Failure("error", misfit.message + returning_line(self._function, call)) from None

    def _call_for_outputs(self, inputs: Json) -> list[Any]:
        return self._outputs(self._call(inputs))

    def _record_on_gpu(self) -> str:
        """Gives the reason, if there is a GPU and it will not do."""
        from kassay.reference import on_gpu

        if not on_gpu.is_available():
            return ""
        try:
            of_host = on_gpu.true_values_on_host(self._request, self._call_for_outputs, self._inputs)
            self._seat = on_gpu.Seat(self._request["ensemble"]["gpu"]["seats"])
            self._ensemble = on_gpu.GpuEnsemble(self._request, self._call_for_outputs, self._inputs, of_host)
            return ""
        except Exception as error:
            why = str(error).partition("\n")[0]
        self.forget()
        return why

    def _run_ensemble(self) -> Json:
        from kassay.reference.ensemble import Ensemble

        why_on_host = self._record_on_gpu() if self._torch and "gpu" in self._request["ensemble"] else ""
        if self._ensemble is None:
            inputs = {name: array.copy() for name, array in self._inputs.items()}
            self._ensemble = Ensemble(self._request, self._call_for_outputs, inputs, self._torch)
        self._store(self._ensemble.truth)
        return {**self.run_further(self._request["ensemble"]), "why_on_host": why_on_host}

    def run_further(self, asked: Json) -> Json:
        if asked.get("summed"):
            self._store_sums(asked)
        else:
            for number, values in enumerate(self._ensemble.runs(asked), 1):
                self._store(values, number * asked["stride"])
        return {"trace": self._ensemble.description(), "can_sum": self._seat is not None}

    def _store_sums(self, asked: Json) -> None:
        import numpy as np
        import torch

        from kassay.reference.summing import RunSums

        device = self._ensemble.device
        outputs, sums = self._request["outputs"], {}
        for i, tensor in enumerate(outputs):
            if tensor["dtype"] == "f64":
                truth, weights = (torch.from_numpy(self._view(tensor, shift)) for shift in (0, asked["stride"]))
                stored_dtype = getattr(torch, DTYPES[tensor["declared"]].name)
                is_weighed = tensor["name"] in asked["weighed"]
                sums[i] = RunSums(truth.to(device), stored_dtype, weights.to(device) if is_weighed else None)
        for values in self._ensemble.runs(asked):
            for i, of_output in sums.items():
                of_output.add(torch.asarray(values[i]).double().expand(outputs[i]["shape"]))
        for i, of_output in sums.items():
            name = outputs[i]["name"]
            _store(name, of_output.squares(), self._view(outputs[i], asked["stride"]))
            if name in asked["weighed"]:
                lines = of_output.squares_of_lines
                _store(name, lines, np.ndarray(len(lines), np.float64, self._memory, outputs[i]["lines_at"]))

    def forget(self) -> None:
        self._ensemble = None
        if self._seat:
            self._seat.leave()
            self._seat = None

    def answer(self) -> Json:
        if self._torch:
            import torch

            torch.set_default_dtype(torch.float64)
            torch.set_num_threads(1)  # kassay runs several workers
        if "ensemble" not in self._request:
            self._run_once()
            return {}
        try:
            return self._run_ensemble()
        except Exception as error:
            why = str(error).partition("\n")[0]
        self.forget()
        # If the function itself is at fault, this says where.
        self._run_once()
        return {"why_untraced": why}


# A large function's runs take several requests, and recording it costs as much as several runs.
_unfinished: list[_Request] = []


def _forget_unfinished() -> None:
    while _unfinished:
        _unfinished.pop().forget()


def answer_with(function: Function, request: Json) -> Json:
    import numpy as np

    asked = request.get("ensemble", {})
    with np.errstate(all="ignore"):  # NaN and infinity are inputs like any other
        if asked.get("continues") and _unfinished:
            reply = _unfinished[0].run_further(asked)
        else:
            _forget_unfinished()
            _unfinished.append(_Request(function, request))
            reply = _unfinished[0].answer()
    if "trace" not in reply or asked["first"] + asked["count"] == asked["end"]:
        _forget_unfinished()
    return reply


class ReferenceAdapter(Adapter):
    def hello(self) -> Json:
        installed.required_folder("numpy")
        versions = installed.versions("numpy", "torch")
        return {"version": versions["python"], "versions": versions, "contents": [], "targets": {"cpu": "run"}}

    def reference(self, request: Json) -> Json:
        if torch := sys.modules.get("torch"):
            torch.set_default_dtype(torch.float32)  # for what the function's file makes as it is imported
        return answer_with(sources.find_function(request["function"], request.get("folder", ".")), request)


if __name__ == "__main__":
    keep_freed_memory()
    serve(ReferenceAdapter())
