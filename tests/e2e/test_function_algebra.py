"""Ways of working out a function reference's result that round differently from it, and are right."""

import pytest
from host_suite import X, Y, verdicts, write_builds, write_suite

PYTHON = {"python": "ref.py:f"}
MEANS = [
    "import numpy as np\ndef f(x):\n    return x.mean(keepdims=True)",
    "import numpy as np\ndef f(x):\n    return x.sum(keepdims=True) / len(x)",
    pytest.param("import torch\ndef f(x: torch.Tensor):\n    return x.mean(0, True)", marks=pytest.mark.heavy),
]


def python_for(request, text):
    return [f"--compiler=python={request.getfixturevalue('python')}"] if "torch" in text else []


@pytest.mark.parametrize("text", MEANS, ids=["mean", "sum", "torch"])
@pytest.mark.parametrize("n", [4096, 19001])
def test_a_mean_may_divide_each_term_or_run_but_not_lose_a_term(kassay, request, text, n):
    kassay.write("ref.py", text)
    body = f"""
        float mean = 0, sum = 0;
        for (int i = 0; i < {n}; ++i) {{
          if (BUILD == 0) mean += x[i] / {n};
          if (BUILD == 1) mean += (x[i] - mean) / (i + 1);
          if (BUILD == 2 && i != 1234) mean = (sum += x[i]) / {n};
        }}
        *y = mean;
    """
    write_builds(kassay, 3, body, args=[{**X, "shape": [n]}, {**Y, "shape": [1]}], reference=PYTHON)
    assert verdicts(kassay.run("suite.yaml", *python_for(request, text), status=1)) == ["pass", "pass", "wrong"]


def test_a_table_of_decays_may_come_from_differences(kassay):
    text = """
        import numpy as np
        def f(x):
            steps = np.arange(64)
            decays = np.tril(np.exp(-3.0 * np.maximum(steps[:, None] - steps, 0)))
            return (x @ x.T * decays) @ x
    """
    kassay.write("ref.py", text)
    body = """
        for (int at = 0; at < 64 * 4; ++at) {
          const int i = at / 4;
          y[at] = 0;
          for (int j = 0; j <= i; ++j) {
            float score = 0;
            for (int c = 0; c < 4; ++c) score += x[i * 4 + c] * x[j * 4 + c];
            volatile float here = -4.328085f * (i + 1), there = -4.328085f * (j + 1);
            y[at] += score * __builtin_exp2f(here - there) * x[j * 4 + at % 4] * (BUILD ? 1.001f : 1);
          }
        }
    """
    write_builds(kassay, 2, body, args=[arg | {"shape": [64, 4]} for arg in (X, Y)], reference=PYTHON)
    assert verdicts(kassay.run("suite.yaml", status=1)) == ["pass", "wrong"]


@pytest.mark.parametrize(("rows", "verdict"), [(4, "pass"), (2048, "wrong")])
def test_a_scatter_may_add_a_few_terms_in_bf16_but_not_many(kassay, rows, verdict):
    text = """
        import numpy as np
        def f(x):
            y = np.zeros((1, 64))
            np.add.at(y, np.zeros(len(x), int), x)
            return y
    """
    kassay.write("ref.py", text)
    body = f"for (int i = 0; i < {rows} * 64; ++i) y[i % 64] = T((i < 64 ? 0 : float(y[i % 64])) + float(x[i]));"
    args = [{**X, "dtype": "bf16", "shape": [rows, 64]}, {**Y, "dtype": "bf16", "shape": [1, 64]}]
    write_suite(kassay, body, parameters="T* x, T* y", kernel={"params": {"T": "bf16"}}, args=args, reference=PYTHON)
    assert verdicts(kassay.run("suite.yaml")) == [verdict]


@pytest.mark.heavy
def test_pooling_may_narrow_its_terms_and_a_sigmoid_may_come_from_tanh(kassay, python):
    text = """
        import torch
        def f(x: torch.Tensor):
            return torch.nn.functional.avg_pool2d(x[None], (1, 3), 1, (0, 1))[0]
    """
    kassay.write("ref.py", text)
    body = """
        for (int i = 0; i < 128; ++i) {
          float sum = 0;
          for (int j = i - (i % 16 > 0); j <= i + (i % 16 < 15); ++j) sum = float(T(sum + float(T(float(x[j]) / 3))));
          y[i] = T(sum * (BUILD ? 1.02f : 1));
        }
    """
    keys = {"kernel": {"params": {"BUILD": "build", "T": "bf16"}}, "axes": {"build": [0, 1]}}
    args = [arg | {"dtype": "bf16"} for arg in (X, Y)]
    write_suite(kassay, body, parameters="T* x, T* y", args=args, reference=PYTHON, **keys)
    assert verdicts(kassay.run("suite.yaml", f"--compiler=python={python}", status=1)) == ["pass", "wrong"]

    kassay.write("ref.py", "import torch\ndef f(x: torch.Tensor):\n    return x.sigmoid()\n")
    body = "for (int i = 0; i < 128; ++i) y[i] = (0.5f * __builtin_tanhf(x[i] / 2) + 0.5f) * (BUILD ? 1.001f : 1);"
    write_builds(kassay, 2, body, reference=PYTHON)
    right, wrong = kassay.run("suite.yaml", f"--compiler=python={python}", status=1)
    assert verdicts([right, wrong]) == ["pass", "wrong"]
