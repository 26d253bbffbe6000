"""Verdicts on host kernels, the keys of a suite, and the options of `run`, `list`, `doctor` and `init`."""

import json

import numpy as np
import pytest
from conftest import Kassay
from host_suite import MODE, TRIPLE, X, Y, verdicts, write_builds, write_modes, write_suite

EACH = "for (int i = 0; i < 128; ++i)"
FAULTS = {
    "exactly twice the reference": f"{EACH} y[i] *= 2;",
    "the reference negated": f"{EACH} y[i] = -y[i];",
    "rows 2-3 and 4-5 swapped": "for (int i = 32; i < 64; ++i) { float t = y[i]; y[i] = y[i + 32]; y[i + 32] = t; }",
    "1 of 128 elements is wrong; the worst, at [4, 13]": "y[77] *= 1.0001f;",
    "guard band overwritten, first 1 element past its end": "y[128] = 1;",
    "guard band overwritten, first 1 element before its start": "y[-1] = 1;",
    "input overwritten, first at element 5": "x[5] = 1e9f;",
}


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    """A finished run of FAULTS, then of a race, then of a correct variant."""
    kassay = Kassay(tmp_path_factory.mktemp("faulty"))
    write_modes(kassay, [*FAULTS.values(), "static int calls; if (++calls % 2) y[0] += 1;", ""])
    kassay.printed = kassay("run", "suite.yaml", "--out", "out", "--dump", status=1).stdout
    return kassay


@pytest.mark.parametrize("mode, pattern", list(enumerate(FAULTS)))
def test_a_wrong_result_says_what_is_wrong(faulty, mode, pattern):
    variant = faulty.results()["variants"][mode]
    assert variant["verdict"] == "wrong"
    assert pattern in variant["detail"]
    assert not any(character.isdigit() for character in variant["signature"])


def test_a_result_that_is_wrong_at_times_is_flaky(faulty):
    assert verdicts(faulty.results()["variants"][-2:]) == ["flaky", "pass"]


def test_a_run_records_its_equipment_and_says_how_to_rerun(faulty):
    results = faulty.results()
    assert (results["schema"], results["seed"], results["compiles"]) == (1, 0, 1)
    assert results["compilers"][0]["version"] and results["devices"][0]["name"] == "cpu"
    assert "kassay run" in faulty.printed and "--only" in faulty.printed
    assert all((faulty.folder / "out" / name).stat().st_size for name in ["junit.xml", "summary.md", "report.html"])


def test_dump_saves_the_arrays_of_findings_only(faulty):
    doubled, *_, correct = faulty.results()["variants"]
    folder = faulty.folder / "out" / doubled["artifacts"]
    x, y, reference = (np.load(folder / f"{name}.npy") for name in ["input.x", "output.y", "reference.y"])
    assert x.shape == (8, 16) and x.any()
    assert np.array_equal(reference, 3 * x) and np.array_equal(y, 6 * x)
    assert "artifacts" not in correct


def test_unwritten_columns_are_named(kassay):
    write_suite(kassay, f"{EACH} if (i % 16 < 12) y[i] = 3 * x[i];")
    [variant] = kassay.run("suite.yaml", status=1)
    assert "columns 12-15 never written" in variant["detail"]


def test_a_check_that_cannot_fail_is_inconclusive(kassay):
    write_suite(kassay, args=[X, {**Y, "defined": "x != x"}])
    assert verdicts(kassay.run("suite.yaml", status=3)) == ["inconclusive"]


def test_a_finding_names_the_precision_that_would_pass(kassay):
    drop_bits = "unsigned u = __builtin_bit_cast(unsigned, x[i] * x[i]) + 0x8000 & 0xffff0000;"
    body = f"{EACH} {{ {drop_bits} y[i] = 3 * __builtin_bit_cast(float, u); }}"
    write_suite(kassay, body, reference={"y": "3 * (x * x)"})
    [variant] = kassay.run("suite.yaml", status=1)
    assert "it would pass with `precision: {intermediate: bf16}`" in variant["detail"]
    write_suite(kassay, body, reference={"y": "3 * (x * x)"}, precision={"intermediate": "bf16"})
    assert verdicts(kassay.run("suite.yaml", status=0)) == ["pass"]


def test_the_seed_decides_the_inputs_and_time_measures_what_passes(kassay):
    write_suite(kassay)
    first, again, other = (kassay.run("suite.yaml", "--seed", seed, status=0)[0] for seed in [1, 1, 2])
    assert first["output_hash"] == again["output_hash"] != other["output_hash"]
    assert "kernel_seconds" not in first
    assert 0 < kassay.run("suite.yaml", "--time", status=0)[0]["kernel_seconds"] < 0.1


def test_shards_deal_out_whole_binaries(kassay):
    write_suite(kassay, kernel={"params": {"BUILD": "build"}}, axes={"build": [0, 1], "unused": [0, 1]})
    shards = [kassay.run("suite.yaml", "--shard", f"{index}/3", status=0) for index in [1, 2, 3]]
    assert [[variant["params"]["build"] for variant in shard] for shard in shards] == [[0, 0], [1, 1], []]


def test_list_applies_where_only_and_set(kassay):
    write_suite(kassay, axes={"tile": [1, 2, 3], "dtype": ["float16", "torch.bfloat16"]}, where=["tile != 2"])
    assert "4 variants: 1 to compile" in kassay("list", "suite.yaml", status=0).stdout
    listed = kassay("list", "suite.yaml", "--json", "--set", "tile=2,7", "--only", "dtype == half", status=0).stdout
    variants = [json.loads(line) for line in listed.splitlines() if line.startswith("{")]
    assert [variant["id"] for variant in variants] == ["tiny/dtype=f16,tile=7"]


def test_strides_and_an_offset(kassay):
    body = f"{EACH} y[i / 16 * 20 + i % 16] = (unsigned long)x % 256 == 12 ? 3 * x[i / 16 + i % 16 * step] : 0;"
    step = {"name": "step", "dtype": "i64", "value": "stride(x, 1)"}
    args = [{**X, "strides": [1, 9], "offset": 3}, {**Y, "strides": [20, 1]}, step, MODE]
    parameters = "float* x, float* y, long step, int mode"
    write_suite(kassay, body + " if (mode) y[17] = 0;", parameters=parameters, args=args, axes={"mode": [0, 1]})
    correct, in_gap = kassay.run("suite.yaml", status=1)
    assert correct["verdict"] == "pass" and "in a gap" in in_gap["detail"]


def test_an_output_may_alias_an_input(kassay):
    write_suite(kassay, f"{EACH} y[i] *= 3;", args=[X, {**Y, "alias": "x"}])
    assert verdicts(kassay.run("suite.yaml", status=0)) == ["pass"]


def test_inout_and_scratch_are_restored_before_each_launch(kassay):
    args = [X, {**Y, "role": "inout"}, {"name": "count", "dtype": "i32", "shape": [1], "role": "scratch", "fill": 0}]
    body = f"if (count[0]++ == 0) {EACH} y[i] += x[i];"
    write_suite(kassay, body, parameters="float* x, float* y, int* count", args=args, reference={"y": "y + x"})
    assert verdicts(kassay.run("suite.yaml", status=0)) == ["pass"]


def test_an_absent_arg_is_a_null_pointer(kassay):
    write_suite(
        kassay,
        f"{EACH} y[i] = bias ? x[i] + bias[i] : x[i];",
        parameters="float* x, float* bias, float* y",
        axes={"biased": [True, False]},
        args=[X, {**X, "name": "bias", "when": "biased"}, Y],
        reference={"y": "x + bias if biased else x"},
    )
    assert verdicts(kassay.run("suite.yaml", status=0)) == ["pass", "pass"]


def test_an_input_derived_from_a_hidden_one(kassay):
    hidden = {"name": "steps", "dtype": "i32", "shape": [8], "role": "hidden", "min": 1, "max": 9}
    ends = {"name": "ends", "dtype": "i32", "shape": [8], "value": "cumsum(steps, axis=0)"}
    args = [hidden, ends, {**Y, "dtype": "i32", "shape": [8]}]
    body = "for (int i = 0; i < 8; ++i) y[i] = ends[i] - (i ? ends[i - 1] : 0);"
    write_suite(kassay, body, parameters="int* ends, int* y", args=args, reference={"y": "steps"})
    assert verdicts(kassay.run("suite.yaml", status=0)) == ["pass"]


def test_an_input_from_a_file_in_any_layout(kassay):
    np.save(kassay.folder / "x.npy", np.asfortranarray(np.arange(128).reshape(8, 16).astype(">f4")))
    write_suite(kassay, f"{EACH} y[i] = x[i] + 2 * i;", args=[{**X, "file": "x.npy"}, Y])
    assert verdicts(kassay.run("suite.yaml", status=0)) == ["pass"]


@pytest.mark.parametrize(
    "key, change",
    [
        ({"defined": "arange(16) < 15"}, "y[15] = 1e9f;"),
        ({"compare": "unordered"}, "float t = y[0]; y[0] = y[1]; y[1] = t;"),
    ],
)
def test_a_looser_comparison_allows_only_what_it_states(kassay, key, change):
    body = f"{TRIPLE} {change} if (mode) y[3] *= 2;"
    args = [X, {**Y, **key}, MODE]
    write_suite(kassay, body, parameters="float* x, float* y, int mode", args=args, axes={"mode": [0, 1]})
    assert verdicts(kassay.run("suite.yaml", status=1)) == ["pass", "wrong"]


@pytest.mark.parametrize(("compare", "across"), [("unordered", "pass"), ("unordered_rows", "wrong")])
def test_elements_may_change_rows_only_where_the_whole_output_is_unordered(kassay, compare, across):
    body = f"{TRIPLE} float t = y[0]; y[0] = y[BUILD ? 16 : 15]; y[BUILD ? 16 : 15] = t;"
    write_builds(kassay, 2, body, args=[X, {**Y, "compare": compare}])
    variants = kassay.run("suite.yaml")
    assert verdicts(variants) == ["pass", across]
    assert ("notes" in variants[0]) == (compare == "unordered")


@pytest.mark.parametrize("memory", ["1", "3MB", "1GB"])
def test_many_binaries_and_problems_finish_under_any_memory_cap(kassay, memory):
    axes = {"build": [0, 1, 2], "mode": list(range(8))}
    kernel = {"params": {"BUILD": "build"}}
    write_suite(kassay, parameters="float* x, float* y, int mode", kernel=kernel, axes=axes, args=[X, Y, MODE])
    assert verdicts(kassay.run("suite.yaml", "--memory", memory, "--jobs", 2, status=0)) == ["pass"] * 24


def test_compile_failures_are_told_apart(kassay):
    body = f"""static_assert(BUILD != 1, "too wide"); static_assert(BUILD != 2, "bad layout");
        #if BUILD == 3
        undeclared();
        #endif
        {TRIPLE}"""
    write_builds(kassay, 4, body, unsupported_if=["too wide"])
    assert verdicts(kassay.run("suite.yaml", status=1)) == ["pass", "unsupported", "compile-assert", "compile-error"]


def test_a_missing_compiler_is_an_error_and_no_finding(kassay):
    write_suite(kassay)
    assert verdicts(kassay.run("suite.yaml", "--compiler", "host=./missing", status=3)) == ["error"]


def test_init_writes_a_suite_that_passes_and_never_overwrites(kassay):
    kassay("init", "new", status=0)
    variants = kassay.run("new", "--only", "tile == 8", status=0)
    assert set(verdicts(variants)) == {"pass"}
    assert sum("derived" not in variant for variant in variants) == 4 < len(variants)
    edited = kassay.write("new/kernel.cpp", "// mine")
    assert "exists already" in kassay("init", "new", status=2).stdout
    assert edited.read_text() == "// mine"


def test_doctor_says_what_is_found_and_missing(kassay):
    lacking = [f"--compiler={name}=./missing" for name in ["cuda", "triton", "tilelang", "helion"]]
    lines = [line.split()[:2] for line in kassay("doctor", *lacking, status=0).stdout.splitlines()]
    assert ["found", "host"] in lines and ["missing", "triton"] in lines


def test_specials_show_a_cast_that_saturates_where_it_should_overflow(kassay):
    kassay.write(
        "narrow.cpp",
        """
        extern "C" void narrow(const float* x, T* y) {
          for (int i = 0; i < 256; ++i) y[i] = SATURATE && x[i] > 65504 && x[i] < 1e30F ? 65504 : x[i];
        }
        """,
    )
    kassay.write(
        "suite.yaml",
        """
        kernel: {toolchain: host, source: narrow.cpp, entry: narrow, params: {T: f16, SATURATE: saturate}}
        axes: {saturate: [false, true]}
        args:
          - {name: x, dtype: f32, shape: [256], specials: [inf]}
          - {name: y, dtype: f16, shape: [256], role: out}
        reference: {y: "cast(x, f16)"}
        """,
    )
    right, saturating = kassay.run("suite.yaml", status=1)
    assert (right["verdict"], saturating["verdict"], saturating["input_kind"]) == ("pass", "wrong", "specials")
