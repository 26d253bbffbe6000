import sqlite3
from contextlib import closing

import pytest
from scale_suite import MISCOMPILED, SUITE, by_id, write_suite


@pytest.fixture(autouse=True)
def suite(kassay):
    return write_suite(kassay)


def sweep(kassay, compiler, *words, status):
    return kassay.run("scale.yaml", "--compiler", f"host=./{compiler}", *words, status=status)


def changes(variants):
    return {name: change for name, change in by_id(variants, "change").items() if change != "same"}


def summary(kassay):
    return (kassay.folder / "out/summary.md").read_text()


@pytest.mark.parametrize("earlier", [("--history", "history.sqlite"), ("--baseline", "out")])
def test_a_finding_is_new_then_the_same_then_fixed(kassay, earlier):
    sweep(kassay, "good", "--history", "history.sqlite", status=0)
    assert changes(sweep(kassay, "bad", *earlier, status=1)) == {MISCOMPILED: "new"}
    assert changes(sweep(kassay, "bad", *earlier, status=1)) == {}
    assert changes(sweep(kassay, "good", *earlier, status=0)) == {MISCOMPILED: "fixed"}
    assert "was wrong, now pass" in summary(kassay)


def test_coverage_is_lost_by_a_smaller_suite_but_not_by_a_selection(kassay):
    sweep(kassay, "good", "--history", "history.sqlite", status=0)
    for selection in (("--only", "n == 64"), ("--set", "n=64"), ("--shard", "1/2")):
        sweep(kassay, "good", "--history", "history.sqlite", *selection, status=0)
    kassay.write("scale.yaml", SUITE.replace("[64, 67]", "[64]"))
    done = kassay("run", "scale.yaml", "--history", "history.sqlite", "--out", "out", status=3)
    assert "coverage lost: 3 variants" in done.stdout
    assert "coverage lost in 3 variants" in summary(kassay)


def test_a_known_issue_does_not_fail_the_run(kassay):
    signature = by_id(sweep(kassay, "bad", status=1), "signature")[MISCOMPILED]
    issue = f"suite: scale, condition: unroll == 4 and n % 4 != 0, signature: {signature!r}, link: bug-7"
    kassay.write("known.yaml", f"known: [{{{issue}}}]")
    assert by_id(sweep(kassay, "bad", "--known", "known.yaml", status=0), "known")[MISCOMPILED] == "bug-7"
    assert "unexpected pass" in kassay("run", "scale.yaml", "--known", "known.yaml", status=0).stdout


@pytest.mark.parametrize("option", ["--history", "--baseline", "--known"])
def test_a_file_of_another_kind_is_refused_before_the_sweep(kassay, option):
    notes = kassay.write("notes", "my notes\n")
    assert "notes" in kassay("run", "scale.yaml", option, "notes", "--out", "out", status=2).stdout
    assert notes.read_text() == "my notes\n"
    assert not (kassay.folder / "out/results.json").exists()


def test_runs_at_once_all_reach_the_history_with_their_times(kassay):
    words = ["run", "scale.yaml", "--only", "unroll == 1 and n == 64", "--time", "--history", "history.sqlite"]
    for process in [kassay.start(*words, "--out", f"out{number}") for number in range(3)]:
        output, _ = process.communicate()
        assert process.returncode == 0, output
    with closing(sqlite3.connect(kassay.folder / "history.sqlite")) as history:
        assert history.execute("SELECT count(*) FROM results WHERE kernel_seconds > 0").fetchone() == (3,)
