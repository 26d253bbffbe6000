"""Python wrappers around Triton kernels, and Gluon. All but the first test need a GPU."""

import pytest

pytestmark = pytest.mark.heavy

WRAPPERS = """
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def twice(x, y):
        i = tl.arange(0, 256)
        tl.store(y + i, 2 * tl.load(x + i))

    def doubled(x):
        y = torch.empty_like(x)
        twice[(1,)](x, y)
        return y

    class Double(torch.autograd.Function):
        forward = staticmethod(lambda context, x: doubled(x))
        backward = staticmethod(lambda context, dy: doubled(dy))

    def by_autograd(x):
        Double.apply(x.requires_grad_()).backward(x.detach())
        return x.grad

    @torch.compile
    def off_if_compiled(x):
        return x * (3 if torch.compiler.is_compiling() else 1)

    def with_a_faulty_helper(x):
        return off_if_compiled(doubled(x))

    compiled = torch.compile(doubled)
    in_a_graph = torch.compile(lambda x: x + x, mode="reduce-overhead")

    def only_torch(x):
        return x + x

    def greedy(x):
        if x.any():
            torch.empty(1 << 40, dtype=torch.uint8, device=x.device)
        return doubled(x)

    def run(x, form):
        return globals()[form](x)
"""
SUITE = """
    kernel: {toolchain: TOOLCHAIN, call: "CALL", params: {PARAM: value}}
    axes: {value: all}
    args:
      - {name: x, dtype: f32, shape: [256]}
      - {name: y, dtype: f32, shape: [256], role: out, returned: 0}
    reference: {y: 2 * x}
"""


@pytest.fixture
def run(kassay, python):
    def run_wrapper(toolchain, call, param, *words):
        kassay.write("suite.yaml", SUITE.replace("TOOLCHAIN", toolchain).replace("CALL", call).replace("PARAM", param))
        variants = kassay.run("suite.yaml", "--compiler", f"{toolchain}={python}", *words)
        return {variant["params"]["value"].removesuffix(":num_warps=4:num_stages=3"): variant for variant in variants}

    return run_wrapper


@pytest.fixture
def tuned(root):
    return f"{root}/tests/adapters/kernels/tuned.py:run"


def verdicts(variants):
    return {name: variant["verdict"] for name, variant in variants.items()}


def test_all_becomes_a_variant_for_each_config_and_a_name_selects_one(kassay, run, tuned):
    words = ("--compile-only", "--jobs", 1)
    variants = run("triton", tuned, "autotune_config", *words)
    assert list(variants) == [*(f"double:BLOCK={size}" for size in (32, 64, 128)), "copy:BLOCK=8", "copy:BLOCK=64"]
    last = variants["copy:BLOCK=64"]
    (again,) = run("triton", tuned, "autotune_config", *words, "--set", f"value={last['params']['value']}").values()
    assert (again["id"], again["notes"]) == (last["id"], last["notes"])
    assert "value=all" in kassay("list", "suite.yaml", status=0).stdout


@pytest.mark.gpu
@pytest.mark.parametrize("toolchain", ["triton", "torch"])
def test_the_one_wrong_config_is_named(run, tuned, toolchain):
    assert verdicts(run(toolchain, tuned, "autotune_config")) == {
        "double:BLOCK=32": "pass",
        "double:BLOCK=64": "wrong",
        "double:BLOCK=128": "pass",
        "copy:BLOCK=8": "unsupported",
        "copy:BLOCK=64": "pass",
    }


@pytest.mark.gpu
@pytest.mark.parametrize("toolchain", ["triton", "torch"])
def test_wrappers_get_their_verdicts(kassay, run, toolchain):
    kassay.write("wrappers.py", WRAPPERS)
    expected = dict.fromkeys(("by_autograd", "compiled", "in_a_graph", "only_torch"), "pass")
    expected |= {"with_a_faulty_helper": "wrong", "greedy": "error"}
    variants = run(toolchain, "wrappers.py:run", "form", "--set", f"value={','.join(expected)}")
    assert verdicts(variants) == expected
    assert "out of memory" in variants["greedy"]["detail"]
    assert "notes" not in variants["compiled"]


@pytest.mark.gpu
def test_blocking_launches_leave_a_note(kassay, run):
    kassay.write("wrappers.py", WRAPPERS)
    variants = run("triton", "wrappers.py:run", "form", "--set", "value=doubled", "--env", "CUDA_LAUNCH_BLOCKING=1")
    assert "CUDA_LAUNCH_BLOCKING" in variants["doubled"]["notes"][0]


@pytest.mark.gpu
@pytest.mark.parametrize("words", [[], ["--replay"]], ids=["runtime", "replay"])
def test_gluon_is_wrong_only_where_a_fault_was_planted(kassay, root, python, words):
    suites = [root / "configs/gluon", root / "configs/planted/gluon.yaml"]
    variants = kassay.run(*suites, "--compiler", f"gluon={python}", "--jobs", 4, *words, status=1)
    failed = [(one["params"].get("fault"), one["verdict"]) for one in variants if one["verdict"] != "pass"]
    assert (len(variants), failed) == (34, [("wrong", "wrong")])
