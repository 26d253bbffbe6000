"""Runs a reference once for its true results, and then with the roundings that a correct kernel may make."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from kassay_adapter import Json

from kassay.reference.arrays import Array
from kassay.reference.choosing import Output
from kassay.reference.formats import BY_NAME
from kassay.reference.model import CallReference, Inputs, Kind, Model
from kassay.reference.operation import Run, Tracing

_MODES = ("rounded", "free", "ties")


def with_origins(request: Json, model: Model, inputs: dict[str, Array]) -> Inputs:
    declared = {tensor["name"]: tensor["declared"] for tensor in request["inputs"]}
    return {name: (array, model.origin_of_input(declared[name])) for name, array in inputs.items()}


class Ensemble:
    device = "cpu"

    def __init__(self, request: Json, call: CallReference, inputs: dict[str, Array], torch: bool) -> None:
        model = Model.parse(request["ensemble"]["model"])
        self._is_measured = False
        self._tracing = Tracing(model)
        self._recording = _recording_class(torch)(self._tracing, call, with_origins(request, model, inputs))
        self.truth: list[Array] = self._recording.truth
        self._outputs = {
            tensor["name"]: Output(self._tracing, truth, origin, BY_NAME.get(tensor["declared"]))
            for tensor, truth, origin in zip(request["outputs"], self.truth, self._recording.origins, strict=True)
        }

    def runs(self, asked: Json) -> Iterator[list[Array]]:
        if asked["mode"] == "ties" and not self._is_measured:
            self._is_measured = True
            for number in range(asked["measuring_runs"]):
                self._run("rounded", number, asked["limit"])
        for number in range(asked["first"], asked["first"] + asked["count"]):
            yield self._run(asked["mode"], number, asked["limit"])

    def _run(self, mode: str, number: int, limit: float) -> list[Array]:
        run = Run(mode, number, limit, np.random.default_rng([_MODES.index(mode), number]))
        results = self._recording.run(run)
        return [output.run(values, run) for output, values in zip(self._outputs.values(), results, strict=True)]

    def description(self) -> Json:
        origins = {name: output.origin for name, output in self._outputs.items()}
        return {
            "jumps": self._tracing.jumps,
            "products": Kind.PRODUCT in self._tracing.kinds,
            "approximations": bool({Kind.NEAR_ONE, Kind.TANH} & self._tracing.kinds),
            "outputs": {
                name: {"summed": one.summed and not one.exact, "stepped": one.stepped, "narrowed": one.narrowed}
                for name, one in origins.items()
            },
        }


def _recording_class(torch: bool) -> Any:
    if torch:
        from kassay.reference.torch_recording import TorchRecording

        return TorchRecording
    from kassay.reference.numpy_recording import NumpyRecording

    return NumpyRecording
