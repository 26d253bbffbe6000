"""`toolchain: torch` on the CPU. Each run pays for importing torch, so one suite holds many functions."""

import subprocess

import pytest

pytestmark = pytest.mark.heavy

KERNELS = """
    import torch

    def eager(x):
        return x + 1

    def in_inference_mode(x):
        with torch.inference_mode():
            return x + 1

    def by_autograd(x):
        (x.requires_grad_() * (x.detach() + 1)).sum().backward()
        return x.grad

    def reshaping_its_arg(x):
        return x.unsqueeze_(0)[0] + 1

    def half_written(x):
        y = torch.empty_like(x)
        y[::2] = x[::2] + 1
        return y

    def raising(x):
        raise ValueError("no such case")

    def off_if_compiled(x):
        return x + (1000 if torch.compiler.is_compiling() else 1)

    def with_a_graph_break(x):
        y = torch.empty_like(x)
        torch._dynamo.graph_break()
        return y.copy_(off_if_compiled(x))

    def refusing(graph, inputs):
        raise AssertionError("the back end gave up")

    def traced(name):
        return torch.compile(globals()[name], backend="eager", dynamic=False)

    def refused(x):
        return torch.compile(eager, backend=refusing)(x)

    def by_inductor(x):
        return torch.compile(eager)(x)

    def run(x, form):
        name = form.removeprefix("traced_")
        return (globals()[name] if name == form else traced(name))(x)
"""
SUITE = """
    kernel: {toolchain: torch, call: "kernels.py:run", params: {form: form}, target: TARGET}
    axes: {form: [eager], n: [64]}
    args:
      - {name: x, dtype: f32, shape: [n]}
      - {name: y, dtype: f32, shape: [n], role: out, returned: 0}
    reference: {y: x + 1}
    inputs: [normal]
"""


@pytest.fixture
def run(kassay, root):
    python = subprocess.check_output([root / "ci/dsl-envs"], text=True).strip() + "/bin/python"
    kassay.write("kernels.py", KERNELS)

    def run_forms(forms, *words, target="cpu", suite=SUITE):
        kassay.write("suite.yaml", suite.replace("TARGET", target))
        words = ("--set", f"form={','.join(forms)}", "--compiler", f"torch={python}", "--jobs", 1, *words)
        return kassay.run("suite.yaml", *words)

    return run_forms


def test_each_function_gets_its_verdict(run):
    expected = {
        "eager": "pass",
        "in_inference_mode": "pass",
        "by_autograd": "pass",
        "reshaping_its_arg": "pass",
        "half_written": "wrong",
        "traced_eager": "pass",
        "traced_off_if_compiled": "wrong",
        "traced_with_a_graph_break": "wrong",
        "refused": "compile-assert",
        "raising": "crash",
    }
    variants = {variant["params"]["form"]: variant for variant in run(expected)}
    assert {form: variant["verdict"] for form, variant in variants.items()} == expected
    assert variants["refused"]["signature"] == "AssertionError: the back end gave up"


def test_compiled_code_stays_compiled_past_the_limit_on_recompiles(run):
    variants = run(["traced_off_if_compiled"], "--set", f"n={','.join(map(str, range(2, 14)))}")
    assert [variant["verdict"] for variant in variants] == ["wrong"] * 12


def test_what_inductor_allocates_is_guarded(run):
    eager, compiled = run(["eager", "by_inductor"])
    assert "could not be poisoned and guarded" in eager["notes"][0]
    assert (compiled["verdict"], compiled.get("notes", [])) == ("pass", [])


def test_args_that_do_not_fit_are_the_suites_fault(run):
    (variant,) = run(["eager"], suite=SUITE.replace("{form: form}", "{from: form}"))
    assert variant["verdict"] == "error"
    assert "cannot be called with (x, from=)" in variant["detail"]
