"""How a repro compiles and launches a Helion kernel."""

import ast
import textwrap

from kassay.repro.launch import Launch, LaunchRequest
from kassay.repro.spelling import entry_code, literal, torch_dtype
from kassay.toolchains.triton.repro import compile_without_gpu


def _is_product(node: ast.AST) -> bool:
    return isinstance(node, ast.MatMult) or (
        isinstance(node, ast.Attribute) and node.attr.endswith(("dot", "mm", "matmul"))
    )


def _without_gpu(request: LaunchRequest) -> list[str]:
    statements = [compile_without_gpu(request.kernel)]
    constants = [node.value for node in request.source.definitions if isinstance(node, ast.Constant)]
    settings = repr([request.kernel.params, constants])
    if "persistent" in settings:
        statements.append("helion.runtime.get_num_sm = lambda *_, **__: 132")
    if "tensor_descriptor" in settings:
        statements.append("helion._compat._supports_tensor_descriptor = lambda: True")
    if any(_is_product(node) for node in request.source.definitions):
        statements.append("helion._compat._min_dot_size = lambda _, x, y: (1, 1, 32 if x.itemsize == 1 else 16)")
    return statements


def write_launch(request: LaunchRequest) -> Launch:
    kernel = request.kernel
    launch = Launch(request.usual_device)
    if not request.symptom.launches:
        launch.setup += _without_gpu(request)
    if kernel.call:
        launch.call = request.function_call(torch_dtype)
        return launch

    compiled = request.global_variable("compiled")
    is_decorated = f"isinstance({compiled}, helion.Kernel)"
    launch.setup.append(f"{compiled} = {entry_code(kernel.entry, torch_dtype)}")
    if kernel.options:
        settings = request.global_variable("settings")
        joined = f"helion.Settings(**{settings} | {literal(kernel.options)})"
        launch.setup.append(f"{settings} = {compiled}.settings.to_dict() if {is_decorated} else {{}}")
        launch.setup.append(f'{compiled} = helion.kernel(getattr({compiled}, "fn", {compiled}), settings={joined})')
    else:
        launch.setup.append(f"{compiled} = {compiled} if {is_decorated} else helion.kernel({compiled})")
    arguments = request.arguments({}, torch_dtype)
    config = f"helion.Config(**{{**bound.config_spec.default_config(), **{literal(kernel.params)}}})"
    launch.before_call = [
        f"bound = {compiled}.bind({compiled}.normalize_args({arguments}))",
        f"with bound.env:\n    config = {config}",
        "kernel = bound.compile_config(config)",
    ]
    if request.symptom.launches:
        compiling = textwrap.indent("\n".join(launch.before_call), "    ")
        launch.before_call = [f"kernel = {compiled}", f'if {compiled}.settings.ref_mode.name == "OFF":\n{compiling}']
    launch.call = f"kernel({arguments})"
    return launch
