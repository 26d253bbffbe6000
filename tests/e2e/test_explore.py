"""--explore, the `where` line that a finding gives, and the line that says what was not tried."""

import json
import re
import shlex

import pytest
from host_suite import verdicts, write_suite

QUICK = ("--inputs", "exact,normal", "--launches", "1")
N = {"name": "n", "dtype": "i32"}
ROWS = {"name": "rows", "dtype": "i32"}
PITCH = {"name": "pitch", "dtype": "i32"}


def tensor(name, *shape, **keys):
    return {"name": name, "dtype": "f32", "shape": list(shape), **keys}


def write_vector(kassay, body, **keys):
    args = [tensor("x", "n"), tensor("y", "n", role="out"), N]
    write_suite(kassay, body, parameters="float* x, float* y, int n", **{"axes": {"n": [64, 96]}, "args": args, **keys})


def write_rows(kassay, offset, *, x=(), pitch=(), **keys):
    """y = 3 * x, for rows of 4 of which each starts at `offset` in x."""
    write_suite(
        kassay,
        f"for (int r = 0; r < rows; ++r) for (int c = 0; c < 4; ++c) y[r * 4 + c] = 3 * (x + ({offset}))[c];",
        parameters="float* x, float* y, int rows, int pitch",
        kernel={"flags": ["-fwrapv"]},
        args=[tensor("x", "rows", 4, **dict(x)), tensor("y", "rows", 4, role="out"), ROWS, {**PITCH, **dict(pitch)}],
        **{"axes": {"rows": [8]}, **keys},
    )


def where_lines(output):
    return [json.loads(line) for line in re.findall(r"^  where: (.*)$", output, re.MULTILINE)]


def explore_and_declare(kassay, *words):
    """Runs the suite, gives it the first `where` line that was printed, and expects it then to pass."""
    output = kassay("run", "suite.yaml", "--explore", *words, "--out", "out", status=1).stdout
    findings = [variant for variant in kassay.results()["variants"] if variant["signature"]]
    assert all(variant["derived"] for variant in findings)
    suite = json.loads((kassay.folder / "suite.yaml").read_text())
    conditions = where_lines(output)[0]
    kassay.write("declared.yaml", json.dumps({**suite, "where": conditions}))
    after = kassay.run("declared.yaml", "--explore", *words, status=0, out="after")
    listed = [variant["id"] for variant in kassay.results()["variants"] if "derived" not in variant]
    assert [variant["id"] for variant in after if "derived" not in variant] == listed
    assert any("derived" in variant for variant in after)
    return conditions, findings, output


def test_a_dropped_tail_passes_as_listed_and_is_found_by_exploring(kassay):
    write_vector(kassay, "for (int i = 0; i < n / 8 * 8; ++i) y[i] = 3 * x[i];", where=["n < 1000"])
    output = kassay("run", "suite.yaml", *QUICK, "--out", "out", status=0).stdout
    line = (
        "every n is a multiple of 32, from 64 to 96; dense only; nothing empty; no offset past 2^31; no NaN or infinity"
    )
    assert f"Not tried in tiny: {line}\n" in output
    assert kassay.results()["suites"][0]["not_tried"] == line
    for report in ("summary.md", "junit.xml", "report.html"):
        assert "every n is a multiple of 32" in (kassay.folder / "out" / report).read_text()

    conditions, findings, output = explore_and_declare(kassay, *QUICK)
    assert conditions == ["n < 1000", "n % 8 == 0"]
    assert all(variant["trait"] == f"n = {variant['params']['n']}" for variant in findings)
    rerun = shlex.split(re.search(r"rerun: kassay run (.*)", output)[1])
    assert [variant["id"] for variant in kassay.run(*rerun, status=1)] == [findings[0]["id"]]


def test_an_ignored_pitch_is_found_where_the_kernel_is_told_it(kassay):
    write_rows(kassay, "r * 4", pitch={"value": "stride(x, 0)"})
    conditions, findings, _ = explore_and_declare(kassay, *QUICK)
    assert conditions == ["layout_of_x == 'listed'"]
    assert {variant["trait"].split(" = ")[0] for variant in findings} == {"layout_of_x"}


@pytest.mark.parametrize(
    ("keys", "condition"),
    [
        ({"x": {"strides": ["pitch", 1]}, "axes": {"rows": [4099], "pitch": [4]}}, "rows * pitch <= 2 ** 31"),
        ({"pitch": {"value": "stride(x, 0)"}}, "layout_of_x not in ['past_2_31', 'past_2_32']"),
    ],
)
def test_an_offset_that_overflows_is_found(kassay, keys, condition):
    write_rows(kassay, "r * pitch", explore=12, **keys)
    assert explore_and_declare(kassay, *QUICK)[0] == [condition]


def test_a_fault_that_needs_two_traits_names_both(kassay):
    write_rows(kassay, "rows % 2 && pitch % 2 ? r * 4LL : r * 1LL * pitch", pitch={"value": "stride(x, 0)"})
    conditions, findings, _ = explore_and_declare(kassay, *QUICK)
    assert [set(condition.split(" or ")) for condition in conditions] == [
        {"rows % 2 == 0", "layout_of_x != 'padded_odd'"}
    ]
    assert all(" together with " in variant["trait"] for variant in findings)


def test_a_lost_nan_is_told_from_infinities_and_negative_zero(kassay):
    write_vector(kassay, "for (int i = 0; i < n; ++i) y[i] = x[i] == x[i] ? 3 * x[i] : 0;", explore=12)
    conditions, findings, _ = explore_and_declare(kassay, "--launches", "1")
    assert conditions == ["special_values != 'nan'"]
    assert {variant["input_kind"] for variant in findings} == {"specials"}
    assert kassay.results("after")["suites"][0]["not_tried"].endswith("; no NaN")


def test_a_range_reaches_an_empty_tensor_and_the_edge_of_a_scalar(kassay):
    write_suite(
        kassay,
        "volatile int each = 64 / n; for (int i = 0; i < n; ++i) y[i] = shift == 31 ? 0 : x[i] + shift;",
        parameters="float* x, float* y, int n, int shift",
        axes={"n": [8]},
        args=[tensor("x", "n"), tensor("y", "n", role="out"), N, {"name": "shift", "dtype": "i32", "value": 3}],
        reference={"y": "x + shift"},
        ranges={"n": [0, 9], "shift": [0, 31]},
        explore=30,
    )
    variants = kassay.run("suite.yaml", *QUICK, status=1)
    found = {(variant["verdict"], variant["trait"], variant["where"]) for variant in variants if variant["signature"]}
    assert found == {("crash", "n = 0", "n >= 1"), ("wrong", "shift = 31", "shift <= 30")}


def test_what_is_declined_or_cannot_be_judged_is_no_alarm_and_is_not_counted(kassay):
    write_suite(
        kassay,
        'static_assert(N != 5, "not five"); for (int i = 0; i < N; ++i) y[i] = 3 * x[i];',
        kernel={"params": {"N": "n"}},
        axes={"n": [4]},
        args=[tensor("x", "n"), tensor("y", "n", role="out")],
        reference={"python": "reference.py:triple"},
        explore=True,
        inputs=["normal"],
    )
    kassay.write("reference.py", "def triple(x):\n    assert len(x) % 2 == 0\n    return 3 * x\n")
    variants = kassay.run("suite.yaml", status=0)
    assert {variant["params"]["n"]: variant["verdict"] for variant in variants} == {
        **dict.fromkeys([2, 4], "pass"),
        **dict.fromkeys([1, 3, 5], "unsupported"),
    }
    line = kassay.results()["suites"][0]["not_tried"]
    assert line.startswith("every n is a multiple of 2, from 2 to 4")
    assert line.endswith("3 derived variants unsupported")


def test_lists_shards_bundles_resuming_and_histories_follow_derived_variants(kassay):
    body = "for (int i = 0; i < n; ++i) y[i] = 3 * x[i];"
    write_vector(kassay, body, kernel={"params": {"TILE": "tile"}}, axes={"n": [64], "tile": [8, 24]}, explore=20)
    listed = [json.loads(line) for line in kassay("list", "suite.yaml", "--json").stdout.splitlines() if "{" in line]
    ids = sorted(variant["id"] for variant in listed)
    assert sum("derived" in variant for variant in listed) == 20

    def ids_of(variants):
        assert set(verdicts(variants)) == {"pass"}
        return sorted(variant["id"] for variant in variants)

    assert ids_of(kassay.run("suite.yaml", *QUICK, "--history", "history", status=0)) == ids
    whole = kassay.results()["suites"][0]["not_tried"]
    journal = (kassay.folder / "out/journal.jsonl").read_text()
    assert sum("derived" in variant for variant in kassay.run("suite.yaml", *QUICK, "--resume", status=0)) == 20
    assert (kassay.folder / "out/journal.jsonl").read_text() == journal

    for shard in "12":
        kassay.run("suite.yaml", *QUICK, "--shard", f"{shard}/2", status=0, out=shard)
    kassay("merge", "1", "2", "--out", "out", status=0)
    assert ids_of(kassay.results()["variants"]) == ids
    assert kassay.results()["suites"][0]["not_tried"] == whole

    kassay("bundle", "suite.yaml", "--label", "mine", "--out", "bundle", status=0)
    assert sorted(id.replace("compiler=mine,", "") for id in ids_of(kassay.run("bundle", *QUICK, status=0))) == ids

    assert ids_of(kassay.run("suite.yaml", *QUICK, "--seed", "1", "--history", "history", status=0)) != ids
    assert kassay.results()["lost"] == []


def test_a_bisection_and_its_repro_follow_a_derived_variant(kassay):
    write_rows(kassay, "r * 1LL * PITCH", pitch={"value": "stride(x, 0)"}, explore=2)
    for release, pitch in (("old", "pitch"), ("new", "4")):
        kassay.write(f"{release}/cxx", f'#!/bin/sh\nexec c++ -DPITCH={pitch} "$@"\n', executable=True)
    compiler = f"host={kassay.folder}/{{rev}}/cxx"
    kassay("bisect", "suite.yaml", *QUICK, "--releases", "old,new", "--compiler", compiler, "--out", "found", status=0)
    (transition,) = json.loads((kassay.folder / "found/bisect.json").read_text())["transitions"]
    assert (transition["commit"], transition["variants"]) == ("new", ["tiny/layout_of_x=padded,rows=8"])
    kassay("repro", "found", "--out", "repros", "--budget", "0", status=0)
    assert len(list((kassay.folder / "repros").glob("*/ISSUE.md"))) == 1


@pytest.mark.heavy
def test_a_wrapper_gets_other_layouts_and_may_decline_them(kassay, python):
    kassay.write(
        "wrapper.py",
        """
        import torch

        def add(x, w):
            assert w.is_contiguous()
            return torch.as_strided(x, x.shape, (x.stride(0), 1)) + w
        """,
    )
    suite = {
        "kernel": {"toolchain": "torch", "call": "wrapper.py:add", "target": "cpu"},
        "args": [tensor("x", 5, 6), tensor("w", 5, 6), tensor("y", 5, 6, role="out", returned=0)],
        "reference": {"y": "x + w"},
        "where": ["layout_of_w in ['listed', 'padded']", "special_values == 'listed'", "layout_of_x != 'transposed'"],
    }
    kassay.write("suite.yaml", json.dumps(suite))
    variants = kassay.run("suite.yaml", "--explore", f"--compiler=torch={python}", "--jobs=1", *QUICK, status=1)
    alone = {next(iter(v["params"].items())): v["verdict"] for v in variants if len(v["params"]) == 1}
    passing = ("padded", "padded_odd", "misaligned", "past_2_31", "past_2_32")
    assert alone == {
        **{("layout_of_x", layout): "pass" for layout in passing},
        ("layout_of_x", "stepped"): "wrong",
        ("layout_of_w", "padded"): "unsupported",
    }


def derived_params(kassay, suite):
    lines = kassay("list", suite, "--explore", "--json", "--only", "derived", status=0).stdout.splitlines()
    return [json.loads(line)["params"] for line in lines if line.startswith("{")]


def test_sizes_go_to_either_side_of_their_own_tiles_and_only_told_ones_move(kassay, root):
    derived = derived_params(kassay, root / "configs/host/gemm.yaml")
    assert len(derived) == 100
    for size, tiles in (("m", (8, 32)), ("n", (16, 24)), ("k", (8, 32))):
        tried = {(params[f"tile_{size}"], params[size]) for params in derived}
        assert {tile for tile, _ in tried} == set(tiles)
        assert tried >= {(tile, tile + step) for tile in tiles for step in (-1, 1)}
    assert {name for params in derived for name in params if name.startswith("layout_of_")} == {"layout_of_a"}
    # The kernel is never given `slots`.
    assert {params["slots"] for params in derived_params(kassay, root / "configs/cuda/scatter_add.yaml")} == {2, 23, 64}


def test_strides_follow_sizes_and_where_may_name_them(kassay):
    sizes = [{"name": f"d{i}", "dtype": "i32", "value": f"shape[{i}]"} for i in range(2)]
    args = [{**tensor("x"), "shape": "shape", "strides": ["pitch", 1]}, {**tensor("y", role="out"), "shape": "shape"}]
    axes = {"shape": [[4, 8]], "pitch": [8]}
    write_suite(kassay, args=[*args, *sizes, PITCH], axes=axes, where=["stride(x, 0) % 8 == 0", "d0 > 1"])
    derived = derived_params(kassay, "suite.yaml")
    assert {params["shape"][0] for params in derived} == {2, 3, 4, 5}
    assert {params["shape"][1] for params in derived} >= {1, 7, 9}
    assert all(params["pitch"] % 8 == 0 and params["pitch"] >= params["shape"][1] for params in derived)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"ranges": {"m": [0, 9]}}, "ranges: unknown axis 'm'"),
        ({"ranges": {"n": [9, 0]}}, "two numbers, the lower first"),
        ({"ranges": {"n": 9}}, "two numbers, the lower first"),
        ({"ranges": {"x": [0, 9]}}, "known here: n$"),
        ({"ranges": {"n": [-5, 9]}}, "two whole numbers, neither below 0"),
        ({"ranges": {"n": [1.5, 9]}}, "two whole numbers, neither below 0"),
        ({"ranges": {"n": [1, 2**31]}}, "the i32 arg 'n' cannot hold"),
        ({"where": ["layout_of_x not in ['padded', 'transpose']"]}, "did you mean 'transposed'"),
        ({"where": ["n > 1 and 'NaN' != special_values"]}, "did you mean 'nan'"),
        ({"where": ["special_values != nan"]}, "words in quotes"),
        ({"where": ["layout_of_q == 'listed'"]}, "did you mean 'layout_of_x'"),
        ({"explore": "often"}, "explore is true, false, or"),
    ],
)
def test_a_mistake_in_the_keys_for_exploring_names_its_line(kassay, keys, message):
    write_vector(kassay, "", **keys)
    assert re.search(rf"suite.yaml:\d+: .*{message}", kassay("list", "suite.yaml", status=2).stdout)


@pytest.mark.parametrize("value", ["stride(x, 0)", "ld"])
def test_a_stride_cannot_be_moved_without_its_tensor(kassay, value):
    keys = {"axes": {"rows": [8], "ld": [4]}, "ranges": {"pitch": [1, 100]}}
    write_rows(kassay, "r * pitch", x={"strides": ["ld", 1]}, pitch={"value": value}, **keys)
    assert "would move it away from the tensor" in kassay("list", "suite.yaml", status=2).stdout


def test_the_end_of_a_range_is_tried_though_its_dtype_rounds_it_up(kassay):
    scale = {"name": "scale", "dtype": "f32", "value": 3}
    write_suite(kassay, args=[tensor("x", 4), tensor("y", 4, role="out"), scale], ranges={"scale": [0, 1e30]})
    assert 1e30 in {params.get("scale") for params in derived_params(kassay, "suite.yaml")}


def test_a_largest_size_is_not_taken_for_a_remainder(kassay):
    write_vector(kassay, "for (int i = 0; i < n && i < 96; ++i) y[i] = 3 * x[i];", explore=12)
    assert explore_and_declare(kassay, *QUICK)[0] == ["n <= 96"]
