import pytest
from protocol_client import KERNELS, ROOT, Worker, scalar, tensor

pytestmark = pytest.mark.heavy
SOURCE = KERNELS / "for_triton.py"
NULL = {"dtype": "u64", "value": 0}


@pytest.fixture(scope="module")
def worker(tmp_path_factory, dsl_python):
    with Worker("triton", tmp_path_factory.mktemp("triton"), dsl_python) as worker:
        yield worker.load("replay")


def scale(worker, entry="scale", count=48, at=256, target="cuda", **params):
    args = [tensor("x", [48], at=at), tensor("y", [48]), {"name": "bias", "absent": True}, scalar("count", count)]
    return worker.compile("replay", SOURCE, entry, args, params={"factor": 2.0, **params}, grid=[3], target=target)


def test_a_plan_needs_no_torch(tmp_path, dsl_python):
    with Worker("triton", tmp_path, dsl_python) as worker:
        scale(worker.load("replay"), BLOCK=64)
        plan = scale(worker, "without_torch()", BLOCK=64, num_warps=2, OUT={"dtype": "bf16"})["plan"]
    assert (plan["grid"], plan["block"]) == ([3, 1, 1], [64, 1, 1])
    count, factor = {"arg": "count", "dtype": "i32"}, {"dtype": "f32", "value": 2.0}
    assert plan["params"] == [{"arg": "x"}, {"arg": "y"}, count, factor, NULL, NULL]
    assert (worker.out / plan["file"]).read_bytes().startswith(b"\x7fELF")


def test_it_specialises_as_the_jit_does(worker):
    def aligned(**changes):
        scale(worker, BLOCK=64, **changes)
        return (worker.out / "scale.ttir").read_text().count("tt.divisibility = 16")

    assert [aligned(), aligned(at=260), aligned(count=47)] == [3, 2, 2]
    assert all(param.get("arg") != "count" for param in scale(worker, count=1, BLOCK=64)["plan"]["params"])


def test_an_autotuned_kernel_gives_the_config_asked_for(worker):
    assert scale(worker, "tuned", autotune_config=0)["plan"]["block"] == [64, 1, 1]
    assert scale(worker, "tuned", BLOCK=256, num_warps=8)["plan"]["block"] == [256, 1, 1]
    assert "pre-hook" in scale(worker, "tuned", autotune_config=1)["no_plan"]
    assert scale(worker, "tuned", autotune_config=2)["status"] == "error"


@pytest.mark.parametrize(
    ("params", "status", "words"),
    [
        ({"BLOCK": 8}, "compile-assert", "too narrow"),
        ({"BLOCK": 48}, "compile-error", "power of 2"),
        ({"BLOCK": 64, "num_warps": 64}, "unsupported", "threads"),
        ({"BLOCK": 64, "BLOKC": 64}, "error", "BLOKC"),
        ({}, "error", "BLOCK"),
    ],
)
def test_verdicts(worker, params, status, words):
    reply = scale(worker, **params)
    assert reply["status"] == status
    assert words in reply["message"].splitlines()[0]


def test_clusters_and_rocm_compile_but_have_no_plan(worker):
    assert "clusters" in scale(worker, BLOCK=512, num_ctas=2)["no_plan"]
    assert "scale.amdgcn" in scale(worker, target="rocm", BLOCK=64)["code"]


def test_an_mlir_assertion_keeps_its_code_and_retires_the_worker(tmp_path, dsl_python):
    args = [tensor("column", [32, 1]), tensor("x", [32, 16]), tensor("out", [32, 32])]
    source = ROOT / "kernels/cases/triton_7817.py"
    with Worker("triton", tmp_path, dsl_python) as worker:
        reply = worker.load("check").compile("check", source, "scaled_gram", args, params={"ROWS": 32}, grid=[1])
    assert (reply["status"], reply["retire"]) == ("compile-assert", True)
    assert reply["message"].startswith("Assertion `numScanBlocks")
    assert "scaled_gram.ttir" in reply["code"]


def wrapped(worker, name):
    return worker.compile("replay", SOURCE, "scale", [tensor("x", [48])], call=f"{SOURCE}:{name}")


def test_a_wrapper_has_every_config_compiled(worker):
    reply = wrapped(worker, "allocating")
    assert "wrapper" in reply["no_plan"]
    assert sum(name.endswith(".ptx") for name in reply["code"]) == 2


@pytest.mark.parametrize(
    ("name", "status"), [("too_narrow", "compile-assert"), ("reading", "error"), ("idle", "error")]
)
def test_a_wrapper_is_never_ok_by_default(worker, name, status):
    assert wrapped(worker, name)["status"] == status


def test_too_much_tensor_memory_is_unsupported_with_no_gpu(worker):
    args = [tensor("a", [257, 16], "f16"), tensor("c", [256, 256], "f16"), scalar("steps", 3)]
    kernel = {"params": {"num_warps": 8, "num_stages": 1}, "grid": [1], "arch": "sm_100a"}
    reply = worker.compile("replay", SOURCE, "two_accumulators", args, **kernel)
    assert reply["status"] == "unsupported"
    assert "tensor memory" in reply["message"]


def test_an_older_gpu_is_told_from_a_wrong_target(tmp_path, dsl_python):
    args = [tensor("x", [1], "i32")]
    with Worker("triton", tmp_path, dsl_python) as worker:
        older = worker.load("check").compile("check", SOURCE, "with_hoppers_fence", args, grid=[1], arch="sm_80")
        wrong = worker.compile("check", SOURCE, "with_a_wrong_target()", args, grid=[1], arch="sm_90a")
    assert (older["status"], wrong["status"]) == ("unsupported", "compile-assert")


SHARED_STORE = """
import os
from triton.runtime.cache import FileCacheManager

class Store(FileCacheManager):
    def __init__(self, key, **named):
        os.environ["TRITON_CACHE_DIR"] = os.environ["STORE"]
        super().__init__(key, **named)
"""


def test_another_revisions_kernel_is_not_served_from_a_shared_store(tmp_path, dsl_python):
    (tmp_path / "store.py").write_text(SHARED_STORE)
    shared = {"TRITON_CACHE_MANAGER": "store:Store", "STORE": str(tmp_path / "kept"), "PYTHONPATH": str(tmp_path)}
    statuses = []
    for revision, entry in (("old", "with_hoppers_fence"), ("new", "with_a_wrong_target()")):
        (tmp_path / revision).mkdir()
        with Worker("triton", tmp_path / revision, dsl_python, **shared) as worker:
            reply = worker.load("check").compile("check", SOURCE, entry, [tensor("x", [1], "i32")], grid=[1])
        statuses.append(reply["status"])
    assert statuses == ["ok", "compile-assert"]
