"""Answers the worker protocol for one check, from inside the call of `check`, where the test's fixtures are alive."""

from contextlib import nullcontext
from typing import Any

import torch
from kassay_adapter import Build, Failure, Image, Json
from kassay_adapter.server import Session
from kassay_adapter.torch_adapter import Program

from kassay.checks.accepting import judges_of, run_judge
from kassay.checks.call import Call
from kassay.checks.current import ACCEPT_SUFFIX
from kassay.checks.description import fingerprint
from kassay.checks.state import torch_settings_restored
from kassay.reference.adapter import answer_with
from kassay.reference.user_lines import showing_line
from kassay.toolchains.torch.adapter import FunctionAdapter


class CheckAdapter(FunctionAdapter):
    def __init__(self, call: Call) -> None:
        self._call = call

    def _function(self, build: Build) -> Program:
        if build.kernel.options.get("fingerprint") != fingerprint(self._call):
            raise Failure("error", "the test gave `check` other tensors than when its checks were listed")
        return self._call.run_kernel

    def launch(self, build: Build, image: Image) -> Json:
        try:
            return super().launch(build, image)
        finally:
            for note in self._call.notes:
                build.note(note)

    def reference(self, request: Json) -> Json:
        call = self._call
        judge = None
        if request["function"].endswith(ACCEPT_SUFFIX):
            judge = judges_of(call)[request["outputs"][0]["name"]]

        def function(**tensors: torch.Tensor) -> Any:
            with showing_line(judge or call.arguments.reference):
                if judge:
                    return run_judge(call, judge, tensors)
                return call.run_reference(tensors, in_f64=not request.get("native"))

        makes_on_cpu = torch.empty(0).is_cpu
        with torch_settings_restored(), nullcontext() if makes_on_cpu else torch.device("cpu"):
            return answer_with(function, request)


class CheckSession(Session):
    """pytest has imported the user's code, so what that read is not known, and nothing may be imported anew."""

    def __init__(self, adapter: CheckAdapter) -> None:
        super().__init__(adapter)
        self.errors: list[BaseException] = []

    def _start_reading(self) -> None:
        pass

    def _depends(self, request: Json) -> None:
        return None

    def _diagnose(self, request: Json, error: BaseException) -> Failure:
        if not request.get("native"):
            self.errors.append(error)
        return super()._diagnose(request, error)
