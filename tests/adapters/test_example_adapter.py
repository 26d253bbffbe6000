import numpy as np
import pytest
from protocol_client import KERNELS, Worker, scalar, tensor

SOURCE = KERNELS.parent / "example/axpy.c"
ARGS = [tensor("x", [4]), tensor("y", [4]), scalar("scale", 2, "f32"), scalar("count", 4)]


@pytest.fixture
def worker(tmp_path):
    with Worker("example", tmp_path) as worker:
        yield worker.load("run")


def test_each_launch_starts_from_the_image(worker):
    for lost, expected in ((0, [12, 14, 16, 18]), (1, [12, 14, 16, 10])):
        assert worker.compile("run", SOURCE, "axpy", ARGS, params={"LOST": lost})["status"] == "ok"
        _, after = worker.launch(x=[1, 2, 3, 4], y=10)
        np.testing.assert_array_equal(after["y"], expected)


def test_a_failed_compile_leaves_nothing_to_launch(worker):
    assert worker.compile("run", SOURCE, "axpy", ARGS, params={"LOST": 0})["status"] == "ok"
    reply = worker.compile("run", SOURCE, "axpy", ARGS)
    assert reply["status"] == "compile-error"
    assert "LOST" in reply["message"]
    assert worker.launch()[0]["status"] == "error"


def test_another_protocol_or_request_is_refused(worker):
    assert worker.ask("hello", protocol=1)["targets"] == {"cpu": "run"}
    assert worker.ask("hello", protocol=2)["status"] == "error"
    assert worker.ask("dance")["status"] == "error"
