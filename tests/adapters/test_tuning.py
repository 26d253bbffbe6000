"""How `autotune_config` chooses among the configs of several kernels in one wrapper."""

import pytest
from protocol_client import KERNELS, Worker, laid_out, tensor

pytestmark = pytest.mark.heavy
SOURCE = KERNELS / "tuned.py"
ARGS = [tensor("x", [256]), tensor("z", [256], returned=0)]
OPTIONS = "num_warps=4:num_stages=3"


@pytest.fixture(scope="module")
def worker(tmp_path_factory, dsl_python):
    with Worker("triton", tmp_path_factory.mktemp("tuning"), dsl_python) as worker:
        yield worker.load("check")


def choose(worker, config, function="run"):
    return worker.compile("check", SOURCE, "", ARGS, call=f"{SOURCE}:{function}", params={"autotune_config": config})


def test_every_config_that_a_search_could_pick_is_listed(worker):
    kernel = {"source": SOURCE, "call": f"{SOURCE}:run", "params": {"autotune_config": "all"}}
    reply = worker.ask("configs", mode="check", kernel=kernel, args=laid_out(ARGS), out=worker.folder)
    blocks = [("double", 32), ("double", 64), ("double", 128), ("copy", 8), ("copy", 64)]
    assert reply["configs"] == [f"{name}:BLOCK={block}:{OPTIONS}" for name, block in blocks]


def test_the_other_kernel_takes_its_first_config_that_compiles(worker):
    chosen, other = f"double:BLOCK=128:{OPTIONS}", f"copy:BLOCK=64:{OPTIONS} (1 of its 2 configs)"
    by_number, by_name = choose(worker, 2), choose(worker, chosen)
    assert (by_number["status"], by_name["status"]) == ("ok", "ok")
    assert by_number["notes"] == [f"autotuned kernels ran as {chosen} (1 of its 4 configs), {other}"]
    assert by_name["notes"] == [f"autotuned kernels ran as {other}"]


@pytest.mark.parametrize(
    ("config", "status", "words"),
    [
        (4, "error", "no kernel has over 4 configs"),
        ("double:BLOCK=3", "error", f"copy:BLOCK=64:{OPTIONS}"),
        ("all", "error", "`all` is expanded only"),
        (f"double:BLOCK=512:{OPTIONS}", "unsupported", "prunes"),
        (f"copy:BLOCK=8:{OPTIONS}", "unsupported", "too narrow"),
    ],
)
def test_a_config_that_cannot_run_is_never_ok(worker, config, status, words):
    reply = choose(worker, config)
    assert reply["status"] == status
    assert words in reply["message"]


def test_a_wrapper_may_use_only_torch(worker):
    reply = choose(worker, None, "only_torch")
    assert reply["status"] == "ok"
    assert "no kernel of this toolchain" in reply["notes"][0]
