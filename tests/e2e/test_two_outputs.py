"""A fault in one output hides nothing about another."""

import json
from xml.etree import ElementTree

from host_suite import TRIPLE, X, Y, write_suite
from toy_compiler import ToyCompiler, story_of

QUICK = ("--inputs", "normal", "--launches", 1, "--jobs", 1)
BODY = f"""{TRIPLE}
for (int i = 0; i < 128; ++i) z[i] = x[i];
#ifdef SPOIL_Y
y[5] += 1;
#endif
#ifdef SPOIL_Z
z[7] += 1;
#endif
"""
KNOWN_Y = {"suite": "tiny", "signature": "y: wrong values", "link": "bug-y"}
KNOWN_Z = {"suite": "tiny", "signature": "z: wrong values", "link": "bug-z"}


def write_two_outputs(kassay, *flags):
    return write_suite(
        kassay,
        BODY,
        parameters="float* x, float* y, float* z",
        kernel={"flags": list(flags)},
        args=[X, Y, {**Y, "name": "z"}],
        reference={"y": "3.1 * x - 0.1 * x", "z": "x"},
    )


def test_a_known_issue_and_a_baseline_see_the_second_output(kassay):
    kassay.write("y.yaml", json.dumps({"known": [KNOWN_Y]}))
    kassay.write("both.yaml", json.dumps({"known": [KNOWN_Y, KNOWN_Z]}))
    write_two_outputs(kassay, "-DSPOIL_Y")
    kassay.run("suite.yaml", "--known", "y.yaml", *QUICK, status=0, out="before")
    write_two_outputs(kassay, "-DSPOIL_Y", "-DSPOIL_Z")
    words = ("--known", "y.yaml", "--baseline", "before", "--out", "out")
    assert "z: wrong values (1 variant, changed)" in kassay("run", "suite.yaml", *words, *QUICK, status=1).stdout
    [variant] = kassay.results()["variants"]
    assert variant["signature"] == "y: wrong values" and variant["outputs"]["z"]["wrong"] and "known" not in variant
    kassay("merge", "out", "--known", "both.yaml", "--out", "accepted", status=0)


def test_a_pass_tells_how_strong_it_is_for_each_output(kassay):
    write_two_outputs(kassay)
    printed = kassay("run", "suite.yaml", "--out", "out", *QUICK, status=0).stdout
    [variant] = kassay.results()["variants"]
    seen = {name: output["smallest_error"] for name, output in variant["outputs"].items()}
    assert 0 < seen["z"] < seen["y"] < 1e-4
    assert f"tiny: y {seen['y']:.2g}, z {seen['z']:.2g}" in printed
    properties = ElementTree.parse(kassay.folder / "out/junit.xml").iter("property")
    listed = {item.get("name"): item.get("value") for item in properties}
    assert {name: float(listed[f"smallest_error.{name}"]) for name in seen} == seen


def test_a_bisection_finds_the_commit_that_spoils_a_second_output(kassay):
    toy = ToyCompiler(kassay)
    toy.suite = write_two_outputs(kassay)
    commits = [toy.commit(flags) for flags in ("-DSPOIL_Y", "-DSPOIL_Y -DSPOIL_Z", "-DSPOIL_Y -DSPOIL_Z")]
    assert story_of(toy.bisect(*QUICK, "--race-rate", 1)) == [("wrong", "wrong", "changed", commits[1])]
    assert "y: wrong values; z: wrong values" in toy.output


def test_a_night_looks_into_the_output_that_no_known_issue_accepts(kassay):
    write_two_outputs(kassay, "-DSPOIL_Y", "-DSPOIL_Z")
    kassay.write("known.yaml", json.dumps({"known": [KNOWN_Y]}))
    config = {"version": 1, "suites": "suite.yaml", "known": "known.yaml", "budget": {"repro_seconds": 0}}
    kassay.write("nightly.yaml", json.dumps({**config, "compilers": {"name": "host", "options": QUICK}}))
    kassay("nightly", "nightly.yaml", "--out", "night", status=1)
    [investigation] = kassay.results("night/host")["investigations"]
    assert investigation["signature"] == "z: wrong values" and "z: wrong values" in investigation["issue"]
