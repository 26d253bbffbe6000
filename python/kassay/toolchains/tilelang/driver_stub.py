"""A libcuda to link launchers against. The machine that bundles needs no driver, and pip's toolkit has no stub."""

import os
import re
import subprocess
from functools import cache
from pathlib import Path

from kassay_adapter import installed


@cache
def driver_stub(header: Path) -> Path:
    """An empty function for each name in cuda.h, under the name by which the real driver is loaded."""
    names = sorted(set(re.findall(rb"\bcu[A-Z]\w+", header.read_bytes())))
    source = b"".join(b'extern "C" void %s() {}\n' % name for name in names)
    stub = Path(installed.scratch_folder("driver-stub")) / f"{os.getpid()}.so"
    command = [str(installed.cxx_compiler()), "-xc++", "-", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-o", stub]
    subprocess.run([*map(str, command)], input=source, check=True)
    return stub
