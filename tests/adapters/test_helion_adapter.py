import subprocess

import pytest
from protocol_client import KERNELS, ROOT, Worker, scalar, tensor

pytestmark = pytest.mark.heavy
SOURCE = KERNELS / "for_helion.py"
ARGS = [tensor("x", [64, 64]), scalar("factor", 2.0, "f32"), tensor("y", [64, 64], returned=0)]


@pytest.fixture(scope="module")
def worker(tmp_path_factory, dsl_python):
    with Worker("helion", tmp_path_factory.mktemp("helion"), dsl_python) as worker:
        yield worker.load("check")


@pytest.mark.parametrize(
    ("params", "generated"),
    [
        ({"num_warps": 16}, "num_warps=16"),
        ({"indexing": "tensor_descriptor"}, "make_tensor_descriptor"),
        ({"pid_type": "persistent_blocked"}, "_NUM_SM"),
    ],
)
def test_params_reach_the_generated_code_with_no_gpu(worker, params, generated):
    reply = worker.compile("check", SOURCE, "scale", ARGS, params={"block_sizes": [32, 32], **params})
    assert reply["status"] == "ok", reply
    assert generated in (worker.out / reply["code"][0]).read_text()
    assert reply["code"][1].endswith(".ptx")


def test_a_short_product_is_padded_as_for_the_gpu(worker):
    args = [tensor("x", [8, 8], "i8"), tensor("y", [8, 8], "i8"), tensor("out", [8, 8], "i32")]
    reply = worker.compile("check", SOURCE, "product", args, params={"block_sizes": [16]})
    assert reply["status"] == "ok", reply


def test_a_bad_config_is_refused_and_a_bad_setting_is_the_suites_error(worker):
    assert worker.compile("check", SOURCE, "scale", ARGS, params={"block_sizes": [3, 3]})["status"] == "compile-error"
    assert worker.compile("check", SOURCE, "scale", ARGS, options={"typo": 1})["status"] == "error"


def test_a_fault_in_the_host_code_is_a_compile_verdict(worker):
    reply = worker.compile("check", SOURCE, "failing_on_the_host", [ARGS[0], scalar("factor", 0), ARGS[2]])
    assert reply["status"] == "compile-error"


def test_a_wrapper_is_compiled_without_autotuning(worker):
    call = f"{SOURCE}:twice"
    reply = worker.compile("replay", SOURCE, "scale", ARGS, call=call, params={"repeats": 2})
    assert (reply["status"], "plan" in reply) == ("ok", False)
    assert worker.compile("check", SOURCE, "scale", ARGS, call=call, params={"repeats": 0})["status"] == "error"


def test_a_release_that_asks_about_the_hardware_compiles_with_no_gpu(tmp_path, dsl_python):
    release = subprocess.check_output([ROOT / "ci/dsl-envs", "helion-1.4.0"], text=True).strip()
    with Worker("helion", tmp_path, dsl_python, PYTHONPATH=release) as worker:
        reply = worker.load("check").ask("probe", mode="check", target="cuda", arch="sm_90a", out=tmp_path)
    assert reply == {"status": "ok"}
