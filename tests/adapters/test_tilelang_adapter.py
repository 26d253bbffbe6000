import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from protocol_client import KERNELS, ROOT, Worker, scalar, tensor

pytestmark = pytest.mark.heavy
needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs the CUDA toolkit")
SOURCE = KERNELS / "for_tilelang.py"
ARGS = [tensor("x", [8]), tensor("y", [8], returned=0)]
X = np.arange(1, 9)
CALL_LIBRARY = """
import ctypes, sys
ctypes.CDLL(sys.argv[1])
library = ctypes.CDLL(sys.argv[2])
library.get_last_error.restype = ctypes.c_char_p
x, y, stream = map(ctypes.c_void_p, (1024, 2048, 7))
assert (library.init(), library.call(x, y, 37, stream), library.call(x, y, 0, stream)) == (0, 0, 1)
assert library.get_last_error() == b"refused"
"""


@pytest.fixture(scope="module")
def worker(tmp_path_factory, dsl_python):
    with Worker("tilelang", tmp_path_factory.mktemp("tilelang"), dsl_python) as worker:
        yield worker.load("run")


def run(worker, entry, args=ARGS, **kernel):
    reply = worker.compile("run", SOURCE, entry, args, target="cpu", **kernel)
    assert reply["status"] == "ok", reply
    return worker.launch(x=X, a=[1, 2, 3, 4], b=10)


def test_an_unwritten_element_stays_poisoned_after_a_right_answer(worker):
    reply, after = run(worker, "double", params={"count": 8, "written": 8})
    assert (reply["unguarded"], reply["violations"]) == ([], [])
    np.testing.assert_array_equal(after["y"], 2 * X)
    assert worker.launch("time", x=X)[0]["seconds"] > 0
    _, after = run(worker, "double", params={"count": 8, "written": 7})
    np.testing.assert_array_equal(after["y"], [*(2 * X[:7]), np.nan])


def test_an_eager_kernel_runs(worker):
    np.testing.assert_array_equal(run(worker, "eager_double")[1]["y"], 2 * X)


@pytest.mark.parametrize(
    ("fault", "what"), [("overrun", "guard band overwritten"), ("shape", "wrong shape"), ("dtype", "wrong dtype")]
)
def test_violations(worker, fault, what):
    reply, _ = run(worker, "double", call=f"{SOURCE}:misbehaving", params={"fault": fault})
    assert [(violation["arg"], violation["what"]) for violation in reply["violations"]] == [("y", what)]


def test_memory_that_torch_filled_is_unguarded_and_an_exception_is_a_crash(worker):
    reply, after = run(worker, "double", call=f"{SOURCE}:misbehaving", params={"fault": "torch"})
    assert reply["unguarded"] == ["y"]
    np.testing.assert_array_equal(after["y"], 2 * X)
    assert run(worker, "double", call=f"{SOURCE}:misbehaving", params={"fault": "raise"})[0]["status"] == "crash"


def test_strides_aliases_and_absent_args(worker):
    interleaved = [tensor("a", [4], strides=[2], at=256), tensor("b", [4], strides=[2], at=260)]
    args = [*interleaved, {"name": "absent", "absent": True}, scalar("factor", 2, "f32")]
    _, after = run(worker, "double", args, call=f"{SOURCE}:adding_in_place")
    np.testing.assert_array_equal(after["b"], [12, 14, 16, 18])


@pytest.mark.parametrize(
    "args",
    [
        [tensor("x", [9]), ARGS[1]],
        [tensor("x", [8], "f16"), ARGS[1]],
        [tensor("x", [8], strides=[2]), ARGS[1]],
        [tensor("x", [8]), tensor("y", [8])],
    ],
)
def test_args_that_do_not_fit_are_the_suites_error(worker, args):
    assert worker.compile("replay", SOURCE, "double", args, params={"count": 8, "written": 8})["status"] == "error"


def test_an_unknown_param_or_option_is_the_suites_error(worker):
    params = {"count": 8, "written": 8}
    assert worker.compile("check", SOURCE, "double", ARGS, params={**params, "typo": 1})["status"] == "error"
    assert worker.compile("check", SOURCE, "double", ARGS, params=params, options={"tl.typo": 1})["status"] == "error"


def staged(worker, mode, count, target="cuda", **params):
    args = [tensor("x", [count]), tensor("y", [count])]
    return worker.compile(mode, SOURCE, "staged", args, params={"count": count, **params}, target=target)


@pytest.mark.parametrize(("target", "code"), [("rocm", "kernel.hip"), ("metal", "kernel.metal")])
def test_other_targets_need_no_sdk(worker, target, code):
    reply = staged(worker, "check", 256, target)
    assert (reply["status"], reply["code"]) == ("ok", [code])


@needs_nvcc
def test_too_much_shared_memory_is_unsupported(worker):
    assert staged(worker, "replay", 1 << 16)["status"] == "unsupported"


@needs_nvcc
def test_a_host_loop_is_not_replayed(worker):
    reply = staged(worker, "replay", 256, repeats=2)
    assert (reply["status"], reply["no_plan"]) == ("ok", "it has host code around its kernels")


@needs_nvcc
def test_a_replay_library_launches_through_the_driver(worker, tmp_path):
    args = [tensor("x", [37, 128]), tensor("y", [37, 128], returned=0)]
    params = {"columns": 128, "tile_rows": 4, "threads": 128, "dtype": {"dtype": "f32"}}
    plan = worker.compile("replay", ROOT / "kernels/tilelang/softmax.py", "softmax", args, params=params)["plan"]
    assert plan["params"] == [{"arg": "x"}, {"arg": "y"}, {"dtype": "i32", "value": 37}, {"stream": True}]
    driver, include = tmp_path / "libcuda.so.1", Path(shutil.which("nvcc")).resolve().parents[1] / "include"
    build = ["cc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", f"-I{include}", KERNELS / "recording_driver.c"]
    subprocess.run([*build, "-o", driver], check=True)
    called = subprocess.check_output([sys.executable, "-c", CALL_LIBRARY, driver, worker.out / plan["file"]], text=True)
    assert called.splitlines()[0] == "main_kernel grid 10 block 128 attributes 0 stream 7 params 1024 2048 37"


def test_fp8_before_ada_is_unsupported(worker):
    args = [tensor("a", [64, 64], "e4m3"), tensor("c", [64, 64])]
    reply = worker.compile("check", SOURCE, "fp8_product", args, arch="sm_80")
    assert reply["status"] == "unsupported"
    assert "SM89+" in reply["message"]
