"""How a repro compiles and launches a Triton kernel."""

import ast

from kassay_adapter import limits
from kassay_adapter.dtypes import Dtype
from kassay_adapter.request import Json, Kernel

from kassay.repro.launch import Launch, LaunchRequest
from kassay.repro.spelling import entry_code, literal

_WITHOUT_GPU = '''

class NoGpu:
    """Lets Triton compile on a machine that has none."""

    def get_current_target(self):
        return triton.backends.compiler.GPUTarget({target})

    def get_current_device(self, *_):
        return 0

    get_current_stream = get_current_device


triton.runtime.driver.set_active(NoGpu())
triton_run = triton.JITFunction.run
triton.JITFunction.run = lambda *args, warmup, **named: triton_run(*args, warmup=True, **named)  # Compile only.'''

# As tuning.py chooses and names configs.
_RUN_CONFIG = '''

def run_config(self, *args, **named):
    """In place of the autotuner's search: CONFIG if this kernel has it, or else the first that fits."""
    self.nargs = dict(zip(self.arg_names, args))
    configs = self.prune_configs(named) if len(self.configs) > 1 else self.configs
    configs = {chosen} or configs
    for config in configs:
        values = {{**config.all_kwargs(), **named}}
        if config.pre_hook:
            config.pre_hook({{**self.nargs, **values}})
        try:
            return self.fn.run(*args, **values)
        except (triton.OutOfResources, triton.compiler.errors.CompileTimeAssertionFailure):
            if config is configs[-1]:
                raise


triton.runtime.Autotuner.run = run_config'''
_CONFIG_NAME = """

def config_name(tuner, config):
    settings = [f"{key}={value}" for key, value in config.all_kwargs().items() if (key, value) != ("num_ctas", 1)]
    return ":".join([tuner.base_fn.__name__, *settings]).replace(" ", "").replace(",", "x")"""


def _spell(dtype: Dtype) -> str:
    return f"triton.language.{dtype.triton}"


def compile_without_gpu(kernel: Kernel) -> str:
    """Statements after which a launch only compiles."""
    if kernel.target == "rocm":
        arch = limits.rocm_arch(kernel)
        warp_size = 64 if arch.startswith("gfx9") else 32
        return _WITHOUT_GPU.format(target=f'"hip", {literal(arch)}, {warp_size}')
    return _WITHOUT_GPU.format(target=f'"cuda", {limits.capability(kernel.arch)}, 32')


def run_chosen_config(request: LaunchRequest, config: object) -> list[str]:
    """Statements after which each autotuner launches as the suite's `autotune_config` says."""
    variable = request.global_variable("CONFIG")
    if isinstance(config, int):
        chosen = f"self.configs[{variable} : {variable} + 1]"
        return [f"{variable} = {config}", _RUN_CONFIG.format(chosen=chosen)]
    name, _, position = str(config).rpartition(":")
    among = "configs"
    if position.isdigit():  # It tells apart configs that differ only in their hooks.
        config, among = name, f"self.configs[{position}:]"
    chosen = f"[config for config in {among} if config_name(self, config) == {variable}][:1]"
    return [f"{variable} = {literal(config)}", _CONFIG_NAME, _RUN_CONFIG.format(chosen=chosen)]


def _in_place_of_autotuning(request: LaunchRequest) -> list[str]:
    replacing = "triton.runtime.Autotuner.run = lambda self, *args, **named:"
    config = request.kernel.autotune_config
    if isinstance(config, int) and not request.kernel.call and not request.source.mentions("pre_hook"):
        return [f"{replacing} self.fn.run(\n    *args, **{{**self.configs[{config}].all_kwargs(), **named}}\n)"]
    if config is not None:
        return run_chosen_config(request, config)
    if not request.source.mentions("autotune"):
        return []
    if not request.kernel.call:
        return [f"{replacing} self.fn.run(*args, **named)  # No search."]
    if not request.symptom.launches:
        each = "self.fn.run(*args, **{**config.all_kwargs(), **named})"
        return [f"{replacing} [\n    {each} for config in self.configs\n]"]
    return []


def _is_constexpr(parameter: ast.arg) -> bool:
    return parameter.annotation is not None and "constexpr" in ast.unparse(parameter.annotation)


def _parameter_names(request: LaunchRequest, params: Json) -> list[str]:
    """Those that the adapter gives the args to. Empty where passing them in order does the same."""
    function = request.source.function(request.kernel.entry)
    if function is None:
        return []
    parameters = [parameter.arg for parameter in function.args.args]
    names = [arg.name for arg in request.passed]
    if not set(names) <= set(parameters):
        unfilled = [each.arg for each in function.args.args if not _is_constexpr(each) and each.arg not in params]
        if len(unfilled) < len(names):
            return []
        names = unfilled[: len(names)]
    return [] if names == parameters[: len(names)] else names


def write_launch(request: LaunchRequest) -> Launch:
    kernel = request.kernel
    params = {**kernel.options, **kernel.params}
    launch = Launch(request.usual_device)
    if not request.symptom.launches:
        launch.setup.append(compile_without_gpu(kernel))
    launch.setup += _in_place_of_autotuning(request)
    if kernel.call:
        launch.call = request.function_call(_spell)
        return launch
    entry = entry_code(kernel.entry, _spell)
    arguments = request.arguments(params, _spell, _parameter_names(request, params))
    if request.symptom.kind == "hang":
        launch.before_call.append(f"{entry}.run({arguments}, grid={kernel.grid}, warmup=True)  # Compiles it.")
    launch.call = f"{entry}[{kernel.grid}]({arguments})"
    return launch
