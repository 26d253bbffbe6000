"""Which files the user's code has read, by the word of Python's import system and its audit events.

Left out are the standard library and the compiler's `contents`, which key the cache already. A framework that was
installed from a wheel is too many files to list with each variant, so the wheel's record stands for them.
"""

import hashlib
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from types import FrameType
from typing import Any

from . import installed

Stamp = tuple[int, int, int]

_FRAMEWORKS = {"numpy", "scipy", "jax", "jaxlib", "torch", "torchgen", "functorch"}
_FRAMEWORKS |= {"sympy", "mpmath", "gmpy2", "networkx", "optree", "jinja2", "filelock", "tqdm", "setuptools"}  # torch's
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_STARTS_PROGRAM = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.exec"}
# Modules that start a program, load a library or set a variable on their caller's behalf.
_GO_BETWEENS = {__name__, "subprocess", "os", "collections.abc", "ctypes", "torch._ops", "torch.utils.cpp_extension"}


def _stamp(file: str) -> Stamp | None:
    try:
        status = os.stat(file)
    except (OSError, ValueError):
        return None
    return status.st_ctime_ns, status.st_size, status.st_ino


@cache
def _contents(file: str, stamp: Stamp | None) -> object:
    """A hash of the file as it was when it had this stamp; or the stamp, if it has changed since."""
    with suppress(OSError), open(file, "rb") as stream:
        digest = hashlib.sha256(stream.read()).hexdigest()
        if _stamp(file) == stamp:
            return digest
    return stamp


@lru_cache(maxsize=4096)
def _real_folder(folder: str) -> str:
    return os.path.realpath(folder) + os.sep


def _file_of(module: object) -> str | None:
    file = getattr(module, "__dict__", {}).get("__file__")
    return file if isinstance(file, str) and os.path.isabs(file) else None


class Reads:
    """There is one in a process, since an audit hook cannot be taken off."""

    def __init__(self) -> None:
        self.is_whole = True  # until the user's code starts a program, which may read anything
        self.has_set_variable = False  # of the environment
        self._covered: tuple[str, ...] = ()
        self._loaded_before: set[str] = set()
        self._named_packages: set[str] = set()
        self._stamps: dict[str, Stamp | None] = {}  # as each file was when it was first read
        self._written: set[str] = set()
        self._private: dict[str, str] = {}
        self._listed: tuple[int, set[str]] | None = None  # with the number of modules that there were

    @property
    def is_watching(self) -> bool:
        return bool(self._covered)

    def watch(self, contents: Iterable[str] = ()) -> None:
        """Starts to record. What is loaded by now is the adapter's own."""
        if self.is_watching:
            return
        caches = map(os.environ.get, ("KASSAY_SCRATCH", "KASSAY_KERNELS"))
        own = [Path(__file__).parents[1], *caches, "/proc", "/sys", "/dev", *contents]
        self._covered = tuple(path + os.sep for path in installed.existing(*own))
        self._loaded_before = {name.partition(".")[0] for name in sys.modules} | {"__mp_main__"}
        sys.addaudithook(self._on_event)
        self._write_no_bytecode_for_users()

    def list_whole_package(self, name: str) -> None:
        """For a package that holds the kernel, be it a framework."""
        if name not in self._named_packages:
            self._named_packages.add(name)
            self._listed = None

    def add_private_module(self, name: str, file: str) -> None:
        """A module under a made-up name, which only the variants that ask for its file depend on."""
        self._private[name] = file
        self._stamps[file] = _stamp(file)
        self._listed = None

    def files(self) -> set[str]:
        """All that has been read so far: a module is read once, however many variants use it."""
        if self._listed is None or self._listed[0] != len(sys.modules):
            files = self._list()
            self._listed = len(sys.modules), files
        return self._listed[1]

    def user_modules(self) -> dict[str, str]:
        """The file of each module that came in with the user's code."""
        listed = self.files()
        modules = {name: _file_of(module) for name, module in list(sys.modules.items())}
        return {
            name: file
            for name, file in modules.items()
            if file and (name in self._private or (file in listed and self._is_users(name, file)))
        }

    def has_changed(self, file: str) -> bool:
        return file in self._stamps and self._stamps[file] != _stamp(file)

    def forget(self, files: Iterable[str]) -> None:
        for file in files:
            self._stamps.pop(file, None)
        self._listed = None

    def fingerprint(self, more_files: Iterable[str] = ()) -> str:
        files = self.files() | set(more_files)
        return repr(sorted((file, _contents(file, self._stamps.get(file))) for file in files))

    def _is_adapters(self, module: str) -> bool:
        top = module.partition(".")[0]
        return top in self._loaded_before and top not in self._named_packages

    def _is_covered(self, file: str) -> bool:
        if file.startswith(_STANDARD_LIBRARY) and "-packages/" not in file.removeprefix(_STANDARD_LIBRARY):
            return True
        if (file + os.sep).startswith(self._covered) or ".dist-info/" in file or ".egg-info/" in file:
            return True
        return _real_folder(os.path.dirname(file)).startswith(self._covered)

    def _framework_records(self) -> dict[str, str]:
        """By the folder of each framework that is loaded."""
        records = {}
        for name in (_FRAMEWORKS | self._loaded_before) - self._named_packages - sys.stdlib_module_names:
            file = _file_of(sys.modules.get(name))
            record = installed.wheel_record(Path(file).parent) if file and file.endswith("__init__.py") else None
            if file and record and record.is_file():
                records[os.path.dirname(file) + os.sep] = str(record)
        return records

    def _list(self) -> set[str]:
        imported = {_file_of(module) for name, module in list(sys.modules.items()) if name not in self._private}
        opened = set(self._stamps) - set(self._private.values()) - self._written
        records = self._framework_records()
        folders = tuple(records)
        files = {file for file in imported | opened if file and not file.startswith(folders)}
        files = {file for file in files if not self._is_covered(file) and os.path.isfile(file)}
        files |= {record for folder, record in records.items() if not self._is_covered(folder)}
        for file in files - set(self._stamps):
            self._stamps[file] = _stamp(file)
        return files

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._on_open(arguments[0], is_write=arguments[2] & os.O_ACCMODE != os.O_RDONLY)
        elif event == "ctypes.dlopen" and os.sep in str(arguments[0]) and self._is_called_by_user():
            self._on_open(arguments[0], is_write=False)
        elif event in _STARTS_PROGRAM and self._is_called_by_user():
            self.is_whole = False
        elif event in ("os.putenv", "os.unsetenv") and self._is_called_by_user():
            self.has_set_variable = True

    def _on_open(self, path: Any, is_write: bool) -> None:
        if isinstance(path, int):
            return
        file = os.path.abspath(os.fsdecode(path))
        if file.endswith(".pyc"):
            with suppress(ValueError):
                file = importlib.util.source_from_cache(file)
        if file in self._stamps or self._is_covered(file):
            return
        if is_write:
            self._written.add(file)
        elif stamp := _stamp(file):
            self._stamps[file] = stamp
            self._listed = None

    def _is_called_by_user(self) -> bool:
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_globals.get("__name__") in _GO_BETWEENS:
            frame = frame.f_back
        return frame is not None and self._is_users(str(frame.f_globals.get("__name__")), frame.f_code.co_filename)

    def _is_users(self, module: str, file: str) -> bool:
        is_framework = module.partition(".")[0] in _FRAMEWORKS - self._named_packages
        return not (is_framework or self._is_adapters(module) or self._is_covered(file))

    def _write_no_bytecode_for_users(self) -> None:
        """Python trusts a .pyc by size and whole seconds, which a quick edit defeats."""
        write = importlib.machinery.SourceFileLoader.set_data

        def set_data(loader: Any, *args: Any, **named: Any) -> None:
            if not self._is_users(loader.name, loader.path):
                write(loader, *args, **named)

        importlib.machinery.SourceFileLoader.set_data = set_data  # type: ignore[method-assign,assignment]


reads = Reads()
