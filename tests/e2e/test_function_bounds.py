"""The bounds that come from running a reference with the roundings that a correct kernel may make."""

import shutil

import pytest
from host_suite import TRIPLE, X, Y, verdicts, write_builds, write_suite

EACH = "for (int i = 0; i < 128; ++i)"
PYTHON = {"python": "ref.py:f"}
HEAVY = pytest.mark.heavy
X16, Y16 = {**X, "dtype": "bf16"}, {**Y, "dtype": "bf16"}


def write_narrow(kassay, count, body, args=(X16, Y16), **keys):
    """Builds of a kernel whose x and y are bf16, which it calls T."""
    kernel = {"params": {"BUILD": "build", "T": "bf16"}}
    axes = {"build": list(range(count))}
    write_suite(kassay, body, parameters="T* x, T* y", kernel=kernel, axes=axes, args=list(args), **keys)


@pytest.mark.parametrize(
    "reference",
    [
        "python: with_numpy.py",
        "cpp: with_cpp.cpp",
        pytest.param("python: with_torch.py", marks=HEAVY),
    ],
)
def test_correct_kernels_pass_and_each_fault_is_found(kassay, root, request, reference):
    shutil.copytree(root / "tests/e2e/data/functions", kassay.folder, dirs_exist_ok=True)
    suite = (kassay.folder / "suite.yaml").read_text()
    kassay.write("suite.yaml", suite.replace("python: with_numpy.py", reference))
    python = [f"--compiler=python={request.getfixturevalue('python')}"] if "torch" in reference else []
    variants = kassay.run("suite.yaml", "--launches=1", *python, status=1)
    assert len(variants) == 20
    surprises = [one for one in variants if one["verdict"] != ("wrong" if one["params"]["bug"] else "pass")]
    assert [(one["id"], one["verdict"], one.get("detail")) for one in surprises] == []
    assert [note for one in variants for note in one.get("notes", []) if "cannot be followed" in note] == []


def test_a_result_names_the_tightest_model_and_a_declared_one_is_honoured(kassay):
    kassay.write("ref.py", "def f(x):\n    return x / 3 * x\n")
    body = f"{EACH} y[i] = T((BUILD ? float(T(float(x[i]) / 3)) : float(x[i]) / 3) * float(x[i]));"
    write_narrow(kassay, 2, body, reference=PYTHON)
    tight, loose = kassay.run("suite.yaml", status=0)
    assert (tight["precision_met"], loose["precision_met"]) == ("f32", "intermediate: bf16")
    assert tight.get("precision_rank", 0) < loose["precision_rank"]
    write_narrow(kassay, 2, body, reference=PYTHON, precision={"intermediate": "f32"})
    tight, loose = kassay.run("suite.yaml", status=1)
    assert verdicts([tight, loose]) == ["pass", "wrong"] and not tight.get("precision_met")
    assert "would pass with `precision: {intermediate: bf16}`" in loose["detail"]


def test_tf32_changes_nothing_without_a_matrix_product(kassay):
    kassay.write("ref.py", "import numpy as np\ndef f(x):\n    return x * np.tanh(x)\n")
    body = f"{EACH} y[i] = x[i] * __builtin_tanhf(x[i]);"
    write_suite(kassay, body, reference=PYTHON, axes={"mul": ["ieee", "tf32"]}, precision={"multiply": "mul"})
    ieee, tf32 = kassay.run("suite.yaml", status=0)
    assert ieee["smallest_error"] == tf32["smallest_error"] < 1e-5


def test_what_does_not_round_is_checked_bit_for_bit(kassay):
    kassay.write("ref.py", "def f(x):\n    return 2 * x[::-1]\n")
    nudged = "if (BUILD) y[9] = __builtin_nextafterf(y[9], 9);"
    write_builds(kassay, 2, f"{EACH} y[i] = 2 * x[112 - i / 16 * 16 + i % 16]; {nudged}", reference=PYTHON)
    assert verdicts(kassay.run("suite.yaml", "--inputs=normal", status=1)) == ["pass", "wrong"]


def test_the_gain_of_an_expression_sees_what_its_worst_case_hides(kassay):
    body = f"{EACH} y[i] = T(float(T(float(x[i]) / 3)) * float(x[i]) / 7 * (BUILD && i / 16 == 3 ? 1.015f : 1));"
    write_narrow(kassay, 2, body, reference={"y": "x / 3 * x / 7"}, precision={"intermediate": "bf16"})
    right, biased = kassay.run("suite.yaml", status=1)
    assert right["verdict"] == "pass"
    assert "row 3 is 1." in biased["detail"] and "each element alone is within its bound" in biased["detail"]
    assert "would pass" not in biased["detail"]


def test_gains_leave_out_what_is_not_defined(kassay):
    kassay.write("ref.py", "def f(x):\n    return x / 3 * x / 7 * x\n")
    value = "float(T(float(x[i]) / 3)) * float(x[i]) / 7 * float(x[i]) * (BUILD ? 1.012f : 1)"
    masked = {**Y16, "defined": "arange(16) < 12"}
    write_narrow(kassay, 2, f"{EACH} y[i] = T(i % 16 < 12 ? {value} : 9);", [X16, masked], reference=PYTHON)
    assert verdicts(kassay.run("suite.yaml", "--inputs=normal,positive", status=1)) == ["pass", "wrong"]


def test_a_recurrence_may_be_worked_out_from_running_sums_of_its_gates(kassay):
    text = """
        import numpy as np
        def f(x):
            y, state = np.zeros(128), 0
            for i, value in enumerate(x.ravel()):
                y[i] = state = state * np.exp(value) + 1
            return y.reshape(8, 16)
    """
    kassay.write("ref.py", text)
    body = f"""
        float sums[128], total = 0;
        {EACH} sums[i] = total += x[i];
        {EACH} {{
          y[i] = 0;
          for (int j = 0; j <= i; ++j) y[i] += __builtin_expf(sums[i] - sums[j]) * (BUILD ? 1.001f : 1);
        }}
    """
    write_builds(kassay, 2, body, args=[{**X, "min": -2, "max": 0}, Y], reference=PYTHON)
    assert verdicts(kassay.run("suite.yaml", "--inputs=normal,negative", status=1)) == ["pass", "wrong"]


def test_equal_subnormals_may_round_the_same_way(kassay):
    kassay.write("ref.py", "def f(x):\n    return x * 3.3e-7 * 7\n")
    args = [{**X, "dtype": "f16", "fill": 1}, {**Y, "dtype": "f16"}]
    body = f"{EACH} y[i] = T(float(T(float(x[i]) * 3.3e-7f)) * 7);"
    write_suite(kassay, body, parameters="T* x, T* y", kernel={"params": {"T": "f16"}}, args=args, reference=PYTHON)
    [variant] = kassay.run("suite.yaml", "--inputs=normal")
    assert variant["verdict"] in ("pass", "inconclusive") and not variant["outputs"]["y"]["wrong"]


def test_the_state_of_a_recurrence_is_an_accumulator(kassay):
    text = """
        import numpy as np
        def f(x):
            y, state = np.zeros(x.shape), 0
            for i, row in enumerate(x):
                y[i] = state = 0.99609375 * state + row
            return y
    """
    kassay.write("ref.py", text)
    body = """
        float state[32] = {};
        for (int i = 0; i < 128 * 32; ++i) {
          y[i] = T(state[i % 32] = 0.99609375f * state[i % 32] + float(x[i]));
          if (BUILD) state[i % 32] = float(y[i]);
        }
    """
    write_narrow(kassay, 2, body, [arg | {"shape": [128, 32]} for arg in (X16, Y16)], reference=PYTHON)
    assert verdicts(kassay.run("suite.yaml", "--inputs=normal", status=1)) == ["pass", "wrong"]


@pytest.mark.parametrize(
    "text",
    [
        "import numpy as np\ndef f(x):\n    z = x * 30.1\n    np.rint(z, out=z)\n    return z.astype(int)",
        "import numpy as np\ndef f(x):\n    z = x * 30.1\n    z[:] = np.rint(z)\n    return z.astype(int)",
        pytest.param("import torch\ndef f(x: torch.Tensor):\n    return (x * 30.1).round_().long()", marks=HEAVY),
    ],
    ids=["out", "slice", "torch"],
)
def test_rounding_in_place_does_not_excuse_truncation(kassay, request, text):
    kassay.write("ref.py", text)
    body = f"{EACH} y[i] = BUILD ? float(x[i]) * 30.1f : __builtin_rintf(float(x[i]) * 30.1f);"
    keys = {"kernel": {"params": {"BUILD": "build", "T": "f16"}}, "axes": {"build": [0, 1]}}
    args = [{**X, "dtype": "f16"}, {**Y, "dtype": "i32"}]
    write_suite(kassay, body, parameters="T* x, int* y", args=args, reference=PYTHON, **keys)
    python = [f"--compiler=python={request.getfixturevalue('python')}"] if "torch" in text else []
    assert verdicts(kassay.run("suite.yaml", "--inputs=normal", *python, status=1)) == ["pass", "wrong"]


@HEAVY
def test_a_scale_that_is_an_argument_rounds_like_any_product(kassay, python):
    kassay.write("ref.py", "import torch\ndef f(x):\n    return torch.add(x.flip(0), x, alpha=0.1)\n")
    body = f"{EACH} y[i] = T(float(x[112 - i / 16 * 16 + i % 16]) + float(T(0.1f * float(x[i]))));"
    write_narrow(kassay, 1, body, reference=PYTHON)
    [variant] = kassay.run("suite.yaml", f"--compiler=python={python}", status=0)
    assert not variant.get("notes")


def test_the_smallest_error_is_found_in_whichever_element_is_largest(kassay):
    kassay.write("ref.py", "import numpy as np\ndef f(x):\n    return x / np.sqrt((x * x).mean())\n")
    body = f"""
        float squares = 0;
        int top = 0;
        {EACH} {{ squares += x[i] * x[i]; if (x[i] * x[i] > x[top] * x[top]) top = i; }}
        {EACH} y[i] = x[i] / __builtin_sqrtf(squares / 128);
        y[top] *= 1 + SIZE;
    """

    def run(*sizes):
        write_suite(kassay, body, kernel={"params": {"SIZE": "size"}}, axes={"size": sizes}, reference=PYTHON)
        return kassay.run("suite.yaml")

    size = run(0)[0]["smallest_error"]
    assert verdicts(run(size, -size)) == ["wrong", "wrong"]


def test_a_kernel_is_not_accused_where_the_reference_fails_too(kassay):
    kassay.write("ref.py", "import numpy as np\ndef f(x):\n    return 3 * x + 1000 * np.finfo(x.dtype).eps\n")
    write_builds(kassay, 2, f"if (!BUILD) {EACH} y[i] = 3 * x[i] + 1000 * 0x1p-23f;", reference=PYTHON)
    faithful, idle = kassay.run("suite.yaml", "--inputs=normal", status=1)
    assert faithful["verdict"] == "inconclusive" and "so does the reference itself" in faithful["detail"]
    assert idle["signature"] == "y: not written"


@pytest.mark.parametrize("reference", [PYTHON, {"y": "x / 3 * x"}], ids=["function", "expression"])
def test_an_error_of_the_smallest_size_is_found_in_any_element(kassay, reference):
    kassay.write("ref.py", "def f(x):\n    return x / 3 * x\n")
    body = f"""
        float squares = 0;
        {EACH} {{ y[i] = x[i] * x[i] * (1.0f / 3); squares += y[i] / 128 * y[i]; }}
        const int at = __builtin_abs(place) - 1;
        y[at] += SIZE * (place > 0 ? 1 : -1) * __builtin_fmaxf(y[at], __builtin_sqrtf(squares));
    """
    places = [sign * place for place in range(1, 129) for sign in (1, -1)]

    def run(size, places):
        args = [X, Y, {"name": "place", "dtype": "i32", "value": "spot"}]
        keys = {"kernel": {"params": {"SIZE": size}}, "axes": {"spot": places}, "args": args}
        write_suite(kassay, body, parameters="float* x, float* y, int place", reference=reference, **keys)
        return kassay.run("suite.yaml", "--inputs=normal,positive", "--launches=1")

    [clean] = run(0, [1])
    assert clean["verdict"] == "pass"
    assert set(verdicts(run(clean["outputs"]["y"]["smallest_error"], places[::9]))) == {"wrong"}


def test_a_function_that_leaves_numpy_is_still_judged(kassay):
    text = "import math\ndef f(x):\n    return [[math.tanh(v) for v in row] for row in x.tolist()]\n"
    kassay.write("ref.py", text)
    write_builds(kassay, 2, f"{EACH} y[i] = __builtin_tanhf(x[i]) * (BUILD ? 1.001f : 1);", reference=PYTHON)
    right, biased = kassay.run("suite.yaml", status=1)
    assert verdicts([right, biased]) == ["pass", "wrong"]
    assert any("cannot be followed" in note for note in right["notes"])


@pytest.mark.heavy
def test_a_norm_may_keep_a_running_mean(kassay, python):
    kassay.write("ref.py", "import torch\n\ndef f(x):\n    return torch.nn.functional.layer_norm(x, [16])\n")
    body = """
        for (int i = 0; i < 8; ++i, x += 16, y += 16) {
          float mean = 0, variance = 0;
          for (int j = 0; j < 16; ++j) mean += (x[j] - mean) / (j + 1);
          for (int j = 0; j < 16; ++j) variance += (x[j] - mean) * (x[j] - mean) / 16;
          for (int j = 0; j < 16; ++j) y[j] = (x[j] - mean) / __builtin_sqrtf(variance + 1e-5f);
        }
    """
    balanced = {**X, "value": "concatenate([x[:, :7], 0 * x[:, :2], -x[:, :7]], axis=1)"}
    write_suite(kassay, body, args=[balanced, Y], reference=PYTHON, inputs=["exact", "normal"])
    assert verdicts(kassay.run("suite.yaml", f"--compiler=python={python}")) == ["pass"]


@pytest.mark.heavy
def test_modules_loops_and_casts_are_followed(kassay, python):
    text = """
        import torch
        norm = torch.nn.LayerNorm(16)

        def f(x):
            out, total = torch.zeros_like(x), torch.zeros(16)
            for i, row in enumerate(norm(x.float())):
                total += row.to(torch.bfloat16).float()
                out[i, :] = total
            return out
    """
    kassay.write("ref.py", text)
    body = """
        float total[16] = {};
        for (int i = 0; i < 8; ++i, x += 16, y += 16) {
          float mean = 0, variance = 0;
          for (int j = 0; j < 16; ++j) mean += x[j] / 16;
          for (int j = 0; j < 16; ++j) variance += (x[j] - mean) * (x[j] - mean) / (BUILD ? 15 : 16);
          for (int j = 0; j < 16; ++j) y[j] = total[j] += float(T((x[j] - mean) / __builtin_sqrtf(variance + 1e-5f)));
        }
    """
    write_suite(
        kassay, body, kernel={"params": {"BUILD": "build", "T": "bf16"}}, axes={"build": [0, 1]}, reference=PYTHON
    )
    right, wrong = kassay.run("suite.yaml", f"--compiler=python={python}", status=1)
    assert verdicts([right, wrong]) == ["pass", "wrong"] and not right.get("notes")


@pytest.mark.parametrize(
    ("line", "cause"), [("return x @ x", "ValueError"), ("return x.T", "shape [16, 8]"), ("return x, x", "2 results")]
)
def test_a_broken_reference_is_an_error_that_shows_its_line(kassay, line, cause):
    kassay.write("ref.py", f"def f(x):\n    if x.size:\n        {line}\n    return x\n")
    write_suite(kassay, TRIPLE, reference=PYTHON)
    [variant] = kassay.run("suite.yaml", status=3)
    assert variant["verdict"] == "error"
    assert cause in variant["detail"] and f"ref.py:3: {line}" in variant["detail"]


def test_the_hint_is_the_tightest_declaration_and_says_what_it_costs(kassay):
    body = """
        for (int i = 0; i < 64; ++i) {
          float sum = 0;
          for (int k = 0; k < 16; ++k) sum += float(T(float(x[i / 8 * 16 + k]) / 3)) * float(x[i % 8 * 16 + k]);
          y[i] = T(sum);
        }
    """
    write_narrow(kassay, 1, body, [X16, {**Y16, "shape": [8, 8]}], reference={"y": "(x / 3) @ x.T"})
    [variant] = kassay.run("suite.yaml", status=1)
    assert "`precision: {multiply: bf16}`, which raises the smallest error seen from" in variant["detail"]
