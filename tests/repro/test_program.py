"""The text of Python repros, from descriptions such as the C++ side sends."""

import subprocess
import sys
from pathlib import Path

import pytest
from kassay.repro import __file__ as writer_file
from kassay.repro.description import Description
from kassay.repro.driver import merged
from kassay.repro.program import write_program
from kassay.repro.reference import Untranslatable

TOOLCHAINS = sorted(file.parent.name for file in Path(writer_file).parents[1].glob("toolchains/*/toolchain.json"))
SYMPTOMS = ["values", "input_overwritten", "guard_band", "crash", "hang", "compile_failure", "compile_hang"]
ONES = {"form": "constant", "dtype": "f32", "count": 4, "numbers": ["1"], "formula": "", "file": ""}
X = {"kind": "name", "text": "x"}


def call(function, *children):
    return {"kind": "call", "text": function, "children": list(children)}


def constant(value):
    return {"kind": "constant", "value": value}


@pytest.fixture
def program(tmp_path):
    def write(toolchain="torch", symptom="values", reference=X, code="def kernel(x, y): ...", output="y", **kernel):
        (tmp_path / "k.py").write_text(code)
        check = {"arg": output, "count": 4, "computed": True, "tolerance": 0, "low": ONES, "high": None, "sums": None}
        check |= {"positions": None, "unordered": False, "sorted_run": 4, "special": True, "signed_zeros": True}
        places = {"x": 0, output: 256}
        variant = {
            "label": "",
            "kernel": {"source": str(tmp_path / "k.py"), "entry": "kernel", "grid": [1], **kernel},
            "args": [{"name": name, "dtype": "f32", "shape": [4], "at": at} for name, at in places.items()],
            "guard_bytes": 4096,
            "allocations": [{"args": [name], "start": at, "size": 16, "poison": 255} for name, at in places.items()],
            "inputs": {"x": ONES},
            "checks": [check] if symptom in ("values", "input_overwritten") else [],
            "reference": [{"name": output, "tree": reference}],
        }
        description = {
            "title": "a title",
            "toolchain_package": f"kassay.toolchains.{toolchain}",
            "compiler_packages": ["helion", "tilelang", "triton"],
            "python_path": [],
            "symptom": {"kind": symptom, "arg": output, "seconds": 3},
            "style": {"faithful": False, "copied": False, "launches": 2},
            "fault": variant,
            "control": None,
        }
        return write_program(Description.parse(description)).files["repro.py"]

    return write


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
def test_programs_define_every_name_that_they_use(program, tmp_path, toolchain):
    for symptom in SYMPTOMS:
        for number, config in enumerate([None, 1, "kernel:BLOCK=8", "kernel:BLOCK=8:1"]):
            params = {"limit": "inf", "T": {"dtype": "bf16"}, "autotune_config": config}
            (tmp_path / f"{symptom}_{number}.py").write_text(program(toolchain, symptom, params=params))
    subprocess.run(
        [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select=F", "--ignore=F841", tmp_path],
        check=True,
    )


@pytest.mark.parametrize(
    ("reference", "code"),
    [
        (call("power", constant(-2), X), "(-2) ** x.cpu().double()"),
        (call("subtract", X, call("subtract", constant(1), constant("inf"))), "x.cpu().double() - (1 - math.inf)"),
        (
            call("maximum", X, constant(1e-5)),
            "torch.maximum(x.cpu().double(), torch.tensor(1e-05, dtype=torch.float64))",
        ),
        (call("floor_divide", constant(7), constant(2)), "torch.tensor(7 // 2)"),
        (call("softmax", X), "torch.softmax(x.cpu().double(), dim=-1)"),
        (
            call("max", X, {"kind": "keyword", "text": "axis", "children": [constant(0)]}),
            "torch.amax(x.cpu().double(), dim=0)",
        ),
        (
            call(
                "subscript",
                X,
                {
                    "kind": "list",
                    "children": [{"kind": "slice", "children": [constant(1), constant(None)]}, constant(None)],
                },
            ),
            "x.cpu().double()[1:, None]",
        ),
    ],
)
def test_a_reference_is_translated(program, reference, code):
    assert f"    y_expected = {code}\n" in program(reference=reference)


@pytest.mark.parametrize("reference", [call("unpack_int4", X), {"kind": "name", "text": "hidden"}, {"kind": "unknown"}])
def test_a_reference_that_torch_lacks_is_refused(program, reference):
    with pytest.raises(Untranslatable):
        program(reference=reference)


def test_an_entrys_arguments_become_python_and_its_strings_stay(program):
    text = program("triton", entry="kernel(float16, [true, -inf], name='true', null=tl.int8)")
    assert "kernel(triton.language.float16, [True, -math.inf], name='true', null=triton.language.int8)[(1,)]" in text


def test_triton_args_go_to_the_parameters_that_the_adapter_gives_them_to(program):
    code = "def kernel(N: 'tl.constexpr', a,  # b, c\n  d=(1, 2)): ..."
    assert "kernel[(1,)](a=x, d=y, N=4)" in program("triton", code=code, params={"N": 4})


def test_the_programs_names_hide_none_of_the_users(program):
    text = program(code="failed = 1\ndef kernel(x, y):\n    return failed", output="lambda")
    assert "failed_ = 0" in text and "kernel(x, lambda_)" in text


@pytest.mark.parametrize("control", [False, True])
def test_a_merged_listing_does_what_each_variant_does(control):
    steps = {False: "abxcdy", True: "azzbdw"}
    lists = [[f"done.append({step!r})" for step in steps[which]] for which in (False, True)]
    text = "\n".join(merged(*lists))
    names = {"CONTROL": control, "done": []}
    exec(text, names)
    assert "".join(names["done"]) == steps[control] and text.count("'a'") == text.count("'d'") == 1
