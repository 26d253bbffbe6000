"""An adapter that offers to fork is loaded once, and its copies end as other workers do."""

from pathlib import Path

import pytest
from slurm_cluster import wait_until

ADAPTER = """
import os, signal, threading, time
from pathlib import Path
from kassay_adapter import Adapter, serve

def note(name):
    with open(Path(__file__).with_name(name), "a") as log:
        print(os.getpid(), os.getppid(), file=log)

class Toy(Adapter):
    def hello(self):
        return {"version": "1", "contents": [], "targets": {"cpu": "compile"}, "fork": True}

    def load(self, mode):
        note("loads")
        if HAS_THREAD:
            threading.Thread(target=time.sleep, args=[600], daemon=True).start()

    def compile(self, build):
        note("compiles")
        end = build.kernel.params["END"]
        print("compiling", end, flush=True)
        if end == "abort":
            os.kill(os.getpid(), signal.SIGABRT)
        if end == "exit":
            os._exit(7)
        if end == "hang":
            time.sleep(600)
        return {}

serve(Toy())
"""
SUITE = """
kernel: {toolchain: toy.py, source: toy.py, entry: f, params: {END: end}}
axes: {end: [abort, exit, hang, fine]}
args: [{name: y, dtype: f32, shape: [1], role: out}]
"""


@pytest.mark.parametrize(("has_thread", "loads"), [(False, 1), (True, 5)], ids=["forked", "declined"])
def test_each_ending_is_told_and_no_process_is_left(kassay, has_thread, loads):
    kassay.write("toy.py", ADAPTER.replace("HAS_THREAD", str(has_thread)))
    kassay.write("suite.yaml", SUITE)
    aborted, exited, hung, fine = kassay.run("suite.yaml", "--compile-only", "--timeout=1", "--jobs=1", status=1)
    assert (aborted["verdict"], hung["verdict"], fine["verdict"]) == ("compile-assert", "timeout", "compiled")
    assert "SIGABRT" in aborted["detail"] and "ended its process" in exited["detail"]
    assert "compiling exit" in exited["log"] and "compiling abort" not in exited["log"]
    assert len((kassay.folder / "loads").read_text().splitlines()) == loads

    def is_alive(process):
        status = Path(f"/proc/{process}/status")
        return status.exists() and "zombie" not in status.read_text()

    processes = (kassay.folder / "compiles").read_text().split()
    wait_until(lambda: not any(map(is_alive, processes)), "the workers to end")


LIBRARY = """
import os, threading, time

with open(os.environ["IMPORTS"], "a") as log:
    print("imported", file=log)
if HAS_THREAD:
    threading.Thread(target=time.sleep, args=[600], daemon=True).start()
"""
WRAPPER = """
import time
import slow_library

def kernel(x, gain):
    time.sleep(0.02)
    return x * gain
"""
WRAPPER_SUITE = """
kernel: {toolchain: torch, target: cpu, call: "wrapper.py:kernel", params: {gain: gain}}
axes: {gain: [1, 1.0]}
inputs: [normal]
args: [{name: x, dtype: f32, shape: [8]}, {name: y, dtype: f32, shape: [8], role: out, returned: 0}]
reference: {python: "reference.py:reference"}
"""


@pytest.mark.heavy
@pytest.mark.parametrize(("has_thread", "imports"), [(False, 1), (True, 2)], ids=["forked", "declined"])
def test_a_wrappers_library_is_imported_once_for_all_workers(kassay, python, has_thread, imports):
    kassay.write("site/slow_library.py", LIBRARY.replace("HAS_THREAD", str(has_thread)))
    kassay.write("own/wrapper.py", WRAPPER)
    kassay.write("own/reference.py", "def reference(x):\n    return x\n")
    kassay.write("own/suite.yaml", WRAPPER_SUITE)
    variables = [f"--env=PYTHONPATH={kassay.folder / 'site'}", f"--env=IMPORTS={kassay.folder / 'imports'}"]
    variants = kassay.run("own/suite.yaml", f"--compiler=torch={python}", "--jobs=2", *variables)
    assert [variant["verdict"] for variant in variants] == ["pass", "pass"]
    assert len((kassay.folder / "imports").read_text().splitlines()) == imports
