"""How a repro calls a function of torch tensors."""

from kassay.repro.launch import Launch, LaunchRequest
from kassay.repro.spelling import torch_dtype
from kassay.toolchains.triton.repro import run_chosen_config


def write_launch(request: LaunchRequest) -> Launch:
    # The call is what compiles, so even a compile failure needs the device. Deterministic algorithms may be other
    # kernels than those at fault.
    launch = Launch(request.kernel.target, poisons_returned=not request.style.faithful)
    if (config := request.kernel.autotune_config) is not None:
        launch.setup += run_chosen_config(request, config)
    launch.call = request.function_call(torch_dtype)
    return launch
