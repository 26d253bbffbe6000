"""How a repro compiles and launches a TileLang kernel."""

import ast

from kassay_adapter import limits
from kassay_adapter.dtypes import Dtype
from kassay_adapter.request import Json

from kassay.repro.launch import Launch, LaunchRequest, keywords
from kassay.repro.source import KernelSource
from kassay.repro.spelling import entry_code, literal

# A decorator or a wrapper has settings of its own, which the suite's join at the one place that all compiles pass.
_WITH_SETTINGS = """

def with_settings(func, cached=sys.modules["tilelang.jit"].cached, **settings):
    settings["pass_configs"] = {{**(settings.get("pass_configs") or {{}}), **{options}}}
    settings["compile_flags"] = [*(settings.get("compile_flags") or []), *{flags}] or None
    return cached(func=func, **settings)


sys.modules["tilelang.jit"].cached = with_settings"""
_LOWER_ONLY = (
    'sys.modules["tilelang.jit"].cached = lambda func, **_: tilelang.lower(func, tilelang.tvm.target.Target.current())'
)


def _spell(dtype: Dtype) -> str:
    return literal(dtype.name)


def _target(request: LaunchRequest) -> Json | str | None:
    """None where TileLang would choose the same by itself."""
    kernel = request.kernel
    match kernel.target:
        case "cuda" if request.symptom.launches:
            return None
        case "cuda":
            capability = limits.capability(kernel.arch)
            return {"kind": "cuda", "arch": f"sm_{capability}a" if capability >= 90 else f"sm_{capability}"}
        case "rocm":
            return {"kind": "hip", "mcpu": limits.rocm_arch(kernel)}
        case "cpu":
            return "c"
    return kernel.target


def _pass_configs(options: Json) -> str:
    items = []
    for name, value in options.items():
        key = literal(name) if "." in name else f"tilelang.PassConfigKey.{name}"
        items.append(f"{key}: {literal(value, _spell)}")
    return "{" + ", ".join(items) + "}"


def _compiles_itself(source: KernelSource) -> bool:
    calls = [ast.unparse(node.func) for node in source.definitions if isinstance(node, ast.Call)]
    return source.mentions("jit") or "tilelang.compile" in calls


def _is_prim_func(source: KernelSource, entry: str) -> bool:
    function = source.function(entry)
    if function is None or function.col_offset > 0:
        return False
    return any(ast.unparse(decorator).endswith("prim_func") for decorator in function.decorator_list)


def _instance(request: LaunchRequest) -> str:
    """The entry with its params: a T.prim_func, or a kernel if it is decorated."""
    kernel = request.kernel
    entry = entry_code(kernel.entry, _spell)
    if request.source.mentions("autotune"):
        entry = f'getattr({entry}, "jit_impl", {entry})'
    if kernel.params:
        return f"{entry}({', '.join(keywords(kernel.params, _spell))})"
    if "(" in kernel.entry:
        made = request.global_variable("made")
        return f"{made} if isinstance({made} := {entry}, (tilelang.JITKernel, tilelang.tvm.ir.BaseFunc)) else {made}()"
    return entry if _is_prim_func(request.source, kernel.entry) else f"{entry}()"


def _choosing_target(request: LaunchRequest) -> list[str]:
    statements = []
    if target := _target(request):
        comment = "" if request.symptom.launches else "  # So that no GPU is needed."
        statements.append(f"tilelang.tvm.target.Target({literal(target)}).__enter__(){comment}")
    if request.kernel.target not in ("cuda", "cpu"):
        statements.append(_LOWER_ONLY)
    return statements


def _compiling(request: LaunchRequest, compiled: str, is_decorated: bool) -> list[str]:
    kernel = request.kernel
    if is_decorated:
        statements = [f"{compiled} = {_instance(request)}"]
    else:
        arguments = [_instance(request)]
        if kernel.options:
            arguments.append(f"pass_configs={_pass_configs(kernel.options)}")
        if kernel.flags:
            arguments.append(f"compile_flags={literal(kernel.flags)}")
        statements = [f"{compiled} = tilelang.compile({', '.join(arguments)})"]
    if request.source.installed_package:
        is_kernel = f"isinstance({compiled}, tilelang.JITKernel)"
        statements.append(f"{compiled} = {compiled} if {is_kernel} else tilelang.compile({compiled})")
    if not request.symptom.launches and request.style.faithful:
        host_code = f"tilelang.tvm.runtime.Executable({compiled}.artifact.rt_mod)"
        statements.append(f"{host_code}.jit()  # Builds the host code too.")
    return statements


def write_launch(request: LaunchRequest) -> Launch:
    kernel, source = request.kernel, request.source
    launch = Launch(request.usual_device, setup=["tilelang.disable_cache()", *_choosing_target(request)])
    is_decorated = bool(kernel.call or source.installed_package or _compiles_itself(source))
    if is_decorated and (kernel.options or kernel.flags):
        launch.setup.append(_WITH_SETTINGS.format(options=_pass_configs(kernel.options), flags=literal(kernel.flags)))

    compiles_when_called = _compiles_itself(source) and not source.mentions("prim_func")
    if kernel.call or compiles_when_called:
        if not request.symptom.launches:
            launch.setup.append("tilelang.JITKernel.__call__ = lambda *_, **__: None  # Compile only.")
        launch.call = request.function_call(_spell)
        return launch

    compiled = request.global_variable("compiled")
    launch.setup += _compiling(request, compiled, is_decorated)
    if request.symptom.launches:
        launch.call = f"{compiled}({request.arguments({}, _spell)})"
    return launch
