"""Whether the user's code has changed something that holds for the whole process, and so for other kernels in it."""

import sys
from contextlib import suppress
from operator import attrgetter
from typing import Any

from .reads import reads

_TORCH_SETTINGS = (
    "get_default_dtype",
    "get_default_device",
    "is_grad_enabled",
    "is_inference_mode_enabled",
    "is_autocast_enabled",
    "are_deterministic_algorithms_enabled",
    "get_float32_matmul_precision",
    "backends.fp32_precision",
    "backends.cuda.matmul.fp32_precision",
    "backends.cuda.matmul.allow_fp16_reduced_precision_reduction",
    "backends.cuda.matmul.allow_bf16_reduced_precision_reduction",
    "backends.cuda.matmul.allow_fp16_accumulation",
    "backends.cuda.flash_sdp_enabled",
    "backends.cuda.mem_efficient_sdp_enabled",
    "backends.cuda.cudnn_sdp_enabled",
    "backends.cudnn.allow_tf32",
    "backends.cudnn.enabled",
    "backends.cudnn.benchmark",
    "backends.cudnn.deterministic",
    "backends.mkldnn.enabled",
    "_C._len_torch_function_stack",
    "_C._len_torch_dispatch_stack",
)
_PATCHABLE = ("torch", "torch.nn.functional", "triton", "triton.language")
# These patch their own functions as they load.
_OWN_PACKAGES = ("torch", "triton", "helion", "kassay", "kassay_adapter")


def _torch_settings(torch: Any) -> dict[str, object]:
    settings = {}
    for name in _TORCH_SETTINGS:
        with suppress(AttributeError, RuntimeError):  # of another release, or set through two interfaces
            value = attrgetter(name)(torch)
            settings[name] = value() if callable(value) else value
    return settings


def _is_foreign_function(value: object) -> bool:
    return callable(value) and str(getattr(value, "__module__", "")).partition(".")[0] not in _OWN_PACKAGES


class ProcessSettings:
    """Make it before any of the user's code has run."""

    def __init__(self) -> None:
        self._torch = sys.modules.get("torch")
        self._settings = _torch_settings(self._torch) if self._torch else {}
        modules = [vars(sys.modules[name]) for name in _PATCHABLE if name in sys.modules]
        self._members = [(members, dict(members)) for members in modules]

    def have_changed(self) -> bool:
        if reads.has_set_variable or (self._torch and _torch_settings(self._torch) != self._settings):
            return True
        return any(
            now.get(name) is not value and _is_foreign_function(now.get(name))
            for now, before in self._members
            for name, value in before.items()
        )
