"""Puts a program together: a heading, the user's code, and the driver."""

import ast
import importlib
from dataclasses import dataclass
from pathlib import Path

from . import memory
from .description import Description
from .driver import write_driver
from .launch import Launch, LaunchRequest, split_call
from .source import KernelSource, kernel_source
from .spelling import first_name

_DRIVER_MODULES = ["contextlib", "ctypes", "faulthandler", "math", "mmap", "sys", "torch"]
# What launch_and_check uses besides modules and args.
_DRIVER_NAMES = "i show result bound config kernel dict tuple print isinstance count_wrong CONTROL Guarded"


@dataclass(frozen=True)
class Program:
    files: dict[str, str]  # repro.py, and the modules beside it
    needs_gpu: bool
    notes: list[str]


def _source_of(description: Description, names: set[str]) -> KernelSource:
    kernel = description.fault.kernel
    # What pip put in a folder is for the reader to install too.
    folders = [folder for folder in description.python_path if not any(folder.glob("*.dist-info"))]
    installed = {"numpy", *description.compiler_packages}
    # A test file's workers look in these first.
    is_check = "::" in (kernel.call or "")
    folders.insert(len(folders) if is_check else 0, Path(kernel.folder))
    return kernel_source(split_call(kernel)[0], names, folders, installed, description.style.copied)


def _missing_imports(modules: list[str], driver: str, source: KernelSource) -> str:
    used = {node.id for node in ast.walk(ast.parse(driver, "repro.py")) if isinstance(node, ast.Name)}
    present = {ast.unparse(node) for node in ast.parse(source.text, "repro.py").body if isinstance(node, ast.Import)}
    wanted = [f"import {module}" for module in dict.fromkeys(modules) if module in used]
    return "".join(f"{statement}\n" for statement in wanted if statement not in present)


def write_program(description: Description) -> Program:
    variants = [variant for variant in (description.fault, description.control) if variant]
    names = {first_name(split_call(variant.kernel)[1]) for variant in variants}
    source = _source_of(description, names)
    modules = _DRIVER_MODULES + description.compiler_packages
    reserved = frozenset([*names, *modules, *_DRIVER_NAMES.split(), *memory.NAMES.split()])
    requests = [LaunchRequest(each, description.symptom, description.style, source, reserved) for each in variants]
    toolchain = importlib.import_module(f"{description.toolchain_package}.repro")
    launches: list[Launch] = [toolchain.write_launch(request) for request in requests]
    driver = write_driver(requests, launches)

    text = f"# {description.title}\n"
    if description.control:
        text += f"# With the argument `control` it takes {description.control.label} instead.\n"
    text += f"{source.text.strip()}\n\n\n# The rest only calls the kernel and checks what it did.\n"
    text += f"{_missing_imports(modules, driver, source)}\n{driver}"
    notes = []
    if source.installed_package:
        notes.append(f"The kernel comes from the package `{source.installed_package}`, which must be installed.")
    return Program({**source.beside, "repro.py": text}, needs_gpu=launches[0].device == "cuda", notes=notes)
