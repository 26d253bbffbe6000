"""Audits of the suites in data/audit: in Triton's interpreter, on TileLang's CPU target, and on a GPU."""

import json
import shutil

import pytest

pytestmark = pytest.mark.heavy

BOTH = ["zeros", "2%"]
# For each test: its verdict, what it is blind to, and the kinds of its findings.
SOUND = ("sound", [], [])
BLIND = ("blind-to-zeros", BOTH, [])
LOOSE = ("blind-to-2%", ["2%"], [])
NOTHING = ("nothing-to-judge", [], [])
UNJUDGED = ("not-judged", [], [])
OVERFLOW = ("finding", [], ["out-of-bounds"])
UNWRITTEN = ("finding", [], ["unwritten"])
CONFIG = ("finding", [], ["config"])

TRITON = {
    # The founding bug's test, and the same with a tolerance that fits its gradients.
    "gla_backward[original]": BLIND,
    "gla_backward[tight]": SOUND,
    "tight": SOUND,
    "five_percent": LOOSE,
    "small_values": BLIND,
    "no_launch": NOTHING,
    "zero_anyway": NOTHING,
    "zero_after_a_nonzero_step": NOTHING,
    "expects_an_exception": NOTHING,
    "expects_a_mismatch": NOTHING,
    "flaky": UNJUDGED,
    "one_kernel_against_another": SOUND,
    "a_kernel_against_itself": BLIND,
    "chain_with_three_percent": LOOSE,
    "gains_that_cancel": SOUND,
    "one_output_unchecked": SOUND,
    "atomics_over_many_launches": LOOSE,
    "in_place": SOUND,
    "in_place_checks_only_the_rest": BLIND,
    "integers": SOUND,
    "gradient_unchecked": ("partly-blind", [], []),
    "launch_in_a_fixture": SOUND,
    "parameter": SOUND,
    "overflow": OVERFLOW,
    "overflow_of_a_view": OVERFLOW,
    "tail_unchecked": UNWRITTEN,
    "tail_unchecked_by_a_helper": UNWRITTEN,
    "tail_happens_to_be_zero": UNWRITTEN,
    "tail_in_a_custom_operator": UNWRITTEN,
    "unwritten_scratch_is_summed": UNWRITTEN,
    "scratch": SOUND,
    "padded_output": SOUND,
    "output_in_two_launches": SOUND,
    "bad_config": CONFIG,
    "bad_first_config": CONFIG,
    "configs_pruned_or_refused": SOUND,
}
TILELANG = {
    "tight": SOUND,
    "small_values": BLIND,
    "through_the_profiler": LOOSE,
    "tail_unchecked": UNWRITTEN,
    "bad_config": CONFIG,
}
GPU = {
    "faults_the_device": UNJUDGED,
    "in_a_graph": UNJUDGED,
    "launched_without_the_jit": LOOSE,
    "descriptors": LOOSE,
    "a_config_does_not_fit": SOUND,
    "a_config_faults_the_device": CONFIG,
    "beside_torch_compile": SOUND,
}


@pytest.fixture
def audit(kassay, python, root):
    shutil.copytree(root / "tests/e2e/data/audit", kassay.folder, dirs_exist_ok=True)

    def run(*arguments, status):
        kassay("audit", "--out", "out", "-j1", "--compiler", f"python={python}", "--", *arguments, status=status)
        tests = json.loads((kassay.folder / "out/audit.json").read_text())["tests"]
        return {test["id"].partition("::test_")[2]: test for test in tests}

    return run


def summary(tests):
    return {
        name: (test["verdict"], test["blind_to"], [finding["kind"] for finding in test["findings"]])
        for name, test in tests.items()
    }


def test_in_tritons_interpreter(kassay, audit):
    kassay.environment["TRITON_INTERPRET"] = "1"
    tests = audit("triton_suite.py", "gla_suite.py", status=1)
    assert summary(tests) == TRITON

    (unwritten,) = tests["tail_unchecked"]["findings"]
    assert (unwritten["kernel"], unwritten["argument"]) == ("scale_kernel", "y")
    assert "4 of 100" in unwritten["detail"]
    for name in ("bad_config", "bad_first_config"):
        assert tests[name]["findings"][0]["config"].startswith("kernel:BLOCK=64:")
    assert tests["bad_config"]["configs"]["square_kernel"] == {"offered": 3, "tried": 3, "passed_over": 0}
    assert tests["configs_pruned_or_refused"]["configs"]["kernel"] == {"offered": 2, "tried": 1, "passed_over": 1}
    kernels = tests["gradient_unchecked"]["kernels"]
    assert {kernel["name"]: kernel["blind_to"] for kernel in kernels} == {"scale_kernel": [], "add_kernel": BOTH}
    assert "with itself" in tests["a_kernel_against_itself"]["notes"][0]
    assert ["`weighted`" in note for note in tests["one_output_unchecked"]["notes"]] == [True]

    page = (kassay.folder / "out/audit.html").read_text()
    places = [page.index(f"::test_{name}<") for name in ("small_values", "overflow", "five_percent", "tight")]
    assert places == sorted(places)


def test_blindness_to_two_percent_alone_exits_0(kassay, audit):
    kassay.environment["TRITON_INTERPRET"] = "1"
    assert len(audit("triton_suite.py", "-k", "five_percent or no_launch", status=0)) == 2


def test_on_tilelangs_cpu_target(kassay, audit):
    kassay.environment["TILELANG_CACHE_DIR"] = str(kassay.folder / "tilelang")
    tests = audit("tilelang_suite.py", status=1)
    assert summary(tests) == TILELANG
    assert tests["bad_config"]["findings"][0]["config"] == "tuned_double:written=60"


@pytest.mark.gpu
def test_on_a_gpu(audit):
    assert summary(audit("gpu_suite.py", "triton_suite.py", "gla_suite.py", status=1)) == {**GPU, **TRITON}
