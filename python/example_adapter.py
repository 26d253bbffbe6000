"""A whole adapter, to start from: C kernels through `cc`, called with ctypes."""

import ctypes
import mmap
import shlex
import shutil
import subprocess

from kassay_adapter import Adapter, Build, Failure, Image, Json, serve

_SCALARS: Json = {"i32": ctypes.c_int32, "i64": ctypes.c_int64, "f32": ctypes.c_float, "f64": ctypes.c_double}


class CAdapter(Adapter):
    def hello(self) -> Json:
        version = subprocess.run(["cc", "--version"], capture_output=True, text=True, check=True).stdout
        return {"version": version.splitlines()[0], "contents": [shutil.which("cc")], "targets": {"cpu": "run"}}

    def compile(self, build: Build) -> Json:
        kernel, library = build.kernel, str(build.out / "kernel.so")
        if any(not arg.is_tensor and arg.dtype not in _SCALARS for arg in build.args):
            raise Failure("error", f"a scalar must be one of {', '.join(_SCALARS)}")
        rule = build.out / "kernel.d"
        macros = [f"-D{name}={value}" for name, value in kernel.params.items()]
        command = ["cc", "-O2", "-shared", "-fPIC", *macros, *(f"-I{folder}" for folder in kernel.include)]
        command += [*kernel.flags, kernel.source, "-o", library, "-MD", "-MF", str(rule)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            print(done.stderr)
            cause = next((line for line in done.stderr.splitlines() if "error" in line), done.stderr)
            raise Failure("compile-assert" if "static assertion" in cause else "compile-error", cause)
        if build.mode == "run":
            # The loader knows a library by its path, which may come round again, so it gets a name of its own.
            self._loaded = getattr(self, "_loaded", 0) + 1
            self._function = ctypes.CDLL(shutil.copy(library, f"{library}.{self._loaded}"))[kernel.entry]
        _, *headers = shlex.split(rule.read_text().replace("\\\n", " "))
        # A flag may name a library or an object, which the rule leaves out. With no `depends`, nothing is reused.
        depends = {} if kernel.flags else {"depends": headers}
        return {**depends, "no_plan": "this adapter writes no plans"}

    def launch(self, build: Build, image: Image) -> Json:
        memory = mmap.mmap(-1, image.size)  # aligned to a page
        base = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        values = [_SCALARS[a.dtype](a.value) if a.at is None else ctypes.c_void_p(base + a.at) for a in build.args]
        for result in image.results:
            memory[:] = image.initial
            self._function(*values)
            result[:] = memory
        return {}


if __name__ == "__main__":
    serve(CAdapter())
