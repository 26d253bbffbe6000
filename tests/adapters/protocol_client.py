"""kassay's side of the worker protocol, just enough to test an adapter by itself."""

import itertools
import json
import math
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
ADAPTERS = ROOT / "python"
KERNELS = Path(__file__).parent / "kernels"
NUMPY = {"f64": "float64", "f32": "float32", "f16": "float16", "i64": "int64", "i32": "int32", "bool": "bool"}
SLOT = 1 << 16  # room for each tensor and its guard band


def tensor(name, shape, dtype="f32", **more):
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    return {"name": name, "dtype": dtype, "shape": shape, "strides": strides, **more}


def scalar(name, value, dtype="i32"):
    return {"name": name, "dtype": dtype, "value": value}


def view(memory, arg):
    dtype = np.dtype(NUMPY[arg["dtype"]])
    return np.ndarray(arg["shape"], dtype, memory, arg["at"], [stride * dtype.itemsize for stride in arg["strides"]])


def laid_out(args):
    return [{"at": index * SLOT + 256, **arg} if "shape" in arg else arg for index, arg in enumerate(args)]


def script_of(name):
    if name == "example":
        return [ADAPTERS / "example_adapter.py"]
    package = "kassay.reference" if name == "reference" else f"kassay.toolchains.{name}"
    return [ADAPTERS / "kassay_worker.py", f"{package}.adapter"]


class Worker:
    def __init__(self, name, folder, python=sys.executable, **environment):
        self.folder = folder
        self._numbers = itertools.count()
        ours, theirs = socket.socketpair()
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 </dev/null', "sh", python, *script_of(name)],
            stdin=theirs,
            env={**os.environ, "KASSAY_SCRATCH": str(folder), **environment},
        )
        theirs.close()
        self._stream = ours.makefile("rw")
        ours.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stream.close()
        assert self.process.wait(30) == 0

    def ask(self, op, **request):
        print(json.dumps({"op": op, **request}, default=str), file=self._stream, flush=True)
        return json.loads(self._stream.readline())

    def load(self, mode):
        assert self.ask("load", mode=mode) == {"status": "ok"}
        return self

    def compile(self, mode, source, entry, args, **kernel):
        self.out = self.folder / f"out{next(self._numbers)}"
        self.out.mkdir()
        self._kernel = {"source": source, "folder": self.folder, "entry": entry, "arch": "sm_90a", **kernel}
        self._args = laid_out(args)
        return self.ask("compile", mode=mode, out=self.out, kernel=self._kernel, args=self._args)

    def launch(self, op="launch", **inputs):
        """The reply, and each tensor by name after the second of two launches. All else starts as NaNs."""
        size = len(self._args) * SLOT
        memory = np.memmap(self.out / "memory", np.uint8, "w+", shape=(3, size))
        memory[0] = 0xFF
        tensors = [arg for arg in self._args if "shape" in arg]
        for arg in tensors:
            if arg["name"] in inputs:
                view(memory[0], arg)[...] = inputs[arg["name"]]
        where = {"path": self.out / "memory", "image_bytes": size, "launches": 2}
        reply = self.ask(op, kernel=self._kernel, args=self._args, out=self.out, memory=where, iterations=3)
        return reply, {arg["name"]: view(memory[2], arg).copy() for arg in tensors}

    def reference(self, function, inputs, outputs, **constants):
        """`inputs` are f64 arrays and `outputs` shapes, by name."""
        given = [tensor(name, list(array.shape), "f64") for name, array in inputs.items()]
        tensors = laid_out([*given, *(tensor(name, shape, "f64") for name, shape in outputs.items())])
        memory = np.memmap(self.folder / "memory", np.uint8, "w+", shape=len(tensors) * SLOT)
        given, wanted = tensors[: len(given)], tensors[len(given) :]
        for arg in given:
            view(memory, arg)[...] = inputs[arg["name"]]
        where = {"path": self.folder / "memory", "bytes": len(memory)}
        reply = self.ask(
            "reference", function=function, memory=where, constants=constants, inputs=given, outputs=wanted
        )
        return reply, {arg["name"]: view(memory, arg).copy() for arg in tensors}
