import numpy as np
import pytest
from protocol_client import Worker

X = np.arange(6.0).reshape(2, 3) / 7
NUMPY_FUNCTIONS = """
import numpy as np
def scaled(x, scale): x *= scale; return x
def pair(x): return x.sum(axis=1), 2.0
def named(x, **rest): return {"second": rest["scale"], "first": x.sum(axis=1)}
def drawn(seed): return np.random.default_rng(seed).random((2, 3))
def transposed(x): return x.T
def greedy(x, missing): return x
def broken(x): return 1 // 0
"""
TORCH_FUNCTIONS = """
import numpy as np
import torch
def narrowing(x): return torch.softmax(x.float(), 1).to(torch.float32)
def numpy_beside_torch(x): return np.exp(x.astype(float))
"""


@pytest.fixture
def call(tmp_path):
    (tmp_path / "ref.py").write_text(NUMPY_FUNCTIONS)
    with Worker("reference", tmp_path) as worker:
        yield lambda name, outputs: worker.reference(f"{tmp_path}/ref.py:{name}", {"x": X}, outputs, scale=3, seed=5)


def test_a_function_gets_what_it_names_and_cannot_change_the_inputs(call):
    _, tensors = call("scaled", {"y": [2, 3]})
    np.testing.assert_array_equal(tensors["y"], 3 * X)
    np.testing.assert_array_equal(tensors["x"], X)
    np.testing.assert_array_equal(call("drawn", {"y": [2, 3]})[1]["y"], np.random.default_rng(5).random((2, 3)))


@pytest.mark.parametrize(("name", "second"), [("pair", 2), ("named", 3)])
def test_several_outputs(call, name, second):
    _, tensors = call(name, {"first": [2], "second": [3]})
    np.testing.assert_array_equal(tensors["first"], X.sum(axis=1))
    np.testing.assert_array_equal(tensors["second"], [second] * 3)


@pytest.mark.parametrize(
    ("name", "words"),
    [("transposed", "[3, 2]"), ("greedy", "`missing`"), ("pair", "2 results"), ("broken", "ZeroDivisionError")],
)
def test_a_misfit_is_an_error(call, name, words):
    reply, _ = call(name, {"y": [2, 3]})
    assert reply["status"] == "error"
    assert words in reply["message"]


@pytest.mark.heavy
def test_torch_stays_in_fp64(tmp_path, dsl_python):
    (tmp_path / "ref.py").write_text(TORCH_FUNCTIONS)
    softmax = np.exp(X) / np.exp(X).sum(axis=1, keepdims=True)
    with Worker("reference", tmp_path, dsl_python) as worker:
        for name, expected in (("narrowing", softmax), ("numpy_beside_torch", np.exp(X))):
            _, tensors = worker.reference(f"{tmp_path}/ref.py:{name}", {"x": X}, {"y": [2, 3]})
            np.testing.assert_allclose(tensors["y"], expected, rtol=1e-14)
