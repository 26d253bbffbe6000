"""Describes installed packages and tools without importing them."""

import importlib.util
import os
import re
import shutil
import sys
from functools import cache
from pathlib import Path

from .failure import Failure

TRITON_ENVIRONMENT = ["TRITON_", "MLIR_", "LLVM_", "DISABLE_", "PTXAS_", "NVPTX_", "AMDGCN_", "USE_IR_LOC"]
_WHEEL_NAMES = {"sklearn": "scikit_learn", "z3": "z3_solver"}


def package_folder(name: str) -> Path | None:
    """Where `import name` would look. A bare folder of that name is not a package."""
    spec = importlib.util.find_spec(name)
    return Path(spec.origin).parent if spec and spec.origin else None


def required_folder(name: str) -> Path:
    folder = package_folder(name)
    if folder is None:
        raise Failure("error", f"{name} is not installed for {sys.executable}")
    return folder


@cache
def wheel_record(folder: Path) -> Path | None:
    """The list of files and hashes that came with the package in `folder`, unless that is a checkout."""
    # A wheel may have a prefix, as apache_tvm_ffi and pytorch_triton do, but botorch is not torch.
    wheel = _WHEEL_NAMES.get(folder.name, folder.name)
    for pattern in (f"{wheel}-*.dist-info", f"*_{wheel}-*.dist-info"):
        for metadata in sorted(folder.parent.glob(pattern)):
            return metadata / "RECORD"
    return None


def version(name: str) -> str:
    """The version of the copy that would be imported; importlib.metadata would name a wheel that a checkout hides."""
    folder = package_folder(name)
    if folder is None:
        return "absent"
    if record := wheel_record(folder):
        return record.parent.name.removesuffix(".dist-info").rpartition("-")[2]
    for file in (folder / "version.py", folder / "_version.py", folder / "__init__.py"):
        if file.is_file() and (found := re.search(r"^__version__ = .*?['\"](\d.*?)['\"]", file.read_text(), re.M)):
            return found.group(1)
    stated = folder.parent / "VERSION"
    return stated.read_text().strip() if stated.is_file() else "checkout"


def versions(*names: str) -> dict[str, str]:
    return {"python": sys.version.split()[0], **{name: version(name) for name in names}}


def existing(*paths: str | Path | None) -> list[str]:
    return list(dict.fromkeys(os.path.realpath(path) for path in paths if path and os.path.exists(path)))


def triton_overrides() -> list[str]:
    """The tools and the ready-made kernels that the environment gives Triton in place of its own."""
    named = [value for name, value in os.environ.items() if name.startswith("TRITON_") and name.endswith("_PATH")]
    kernels = None
    if os.environ.get("TRITON_KERNEL_OVERRIDE"):
        home = os.environ.get("TRITON_HOME") or os.path.expanduser("~")
        kernels = os.environ.get("TRITON_OVERRIDE_DIR") or f"{home}/.triton/override"
    return existing(*filter(os.path.isfile, named), kernels)


def cxx_compiler() -> str | None:
    names = (os.environ.get("CXX"), "g++", "clang++", "c++")
    return next((path for name in names if name and (path := shutil.which(name))), None)


def cuda_tools() -> list[str]:
    """nvcc and the programs that do its work, from the toolkit that TileLang would pick."""
    home = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH")
    wheels = [f"{folder}/nvidia/cu13/bin/nvcc" for folder in sys.path]
    found = existing(home and f"{home}/bin/nvcc", shutil.which("nvcc"), *wheels, "/usr/local/cuda/bin/nvcc")
    if not found:
        return []
    tools = Path(found[0]).parent
    return existing(found[0], tools / "ptxas", tools / "../nvvm/bin/cicc")


def scratch_folder(name: str) -> str:
    """A folder for a compiler's own cache, which no other revision of it will see."""
    if not os.environ.get("KASSAY_SCRATCH"):
        raise Failure("error", "KASSAY_SCRATCH is not set")
    folder = os.path.join(os.environ["KASSAY_SCRATCH"], name)
    os.makedirs(folder, exist_ok=True)
    return folder
