"""What release 0.1.0 stored still opens, and its ids, verdicts and signatures still hold.

That release's own program wrote the files in tests/released/0.1.0, in the folder WRITTEN_IN. Never edit them.
"""

import json
import platform
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from scale_suite import MISCOMPILED, by_id

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "tests/released/0.1.0"
WRITTEN_IN = "/tmp/sample"
SIGNATURE = "y: not written"
BAD = ("scale.yaml", "--compiler", "host=./bad")

sys.path.insert(0, str(SAMPLES.parent))
from pins import pin_ids, pin_verdicts  # noqa: E402


def stored(name):
    return json.loads((SAMPLES / name).read_text())


@pytest.fixture
def samples(kassay):
    shutil.copytree(SAMPLES, kassay.folder, dirs_exist_ok=True)
    for file in [kassay.folder / "run/results.json", kassay.folder / "bisection/bisect.json"]:
        file.write_text(file.read_text().replace(WRITTEN_IN + "/", f"{kassay.folder}/"))


def test_the_bundled_suites_keep_their_ids(kassay):
    printed = kassay("list", "--json", *(path for path in (ROOT / "configs").iterdir() if path.name != "nightly"))
    now = pin_ids(json.loads(line) for line in printed.stdout.splitlines() if line.startswith("{"))
    assert {suite: now.get(suite) for suite in stored("ids.json")} == stored("ids.json")


@pytest.mark.parametrize(
    "words",
    [
        ["host"],
        ["planted/host.yaml", "--timeout", 3],
        pytest.param(["cuda"], marks=pytest.mark.gpu),
        pytest.param(["triton"], marks=pytest.mark.gpu),
        pytest.param(["planted/cuda.yaml", "--timeout", 3], marks=pytest.mark.gpu),
    ],
    ids=lambda words: words[0],
)
def test_the_bundled_suites_keep_their_verdicts_and_signatures(kassay, words):
    now = pin_verdicts(kassay.run(ROOT / "configs" / words[0], *words[1:]))
    assert now == {suite: stored("verdicts.json")[suite] for suite in now}


def test_results_are_a_baseline(kassay, samples):
    variants = kassay.run(*BAD, "--baseline", "run", status=1)
    assert list(by_id(variants, "change").values()) == ["same"] * 6
    assert by_id(variants, "signature") == by_id(stored("run/results.json")["variants"], "signature")


def test_shards_merge_with_every_field_kept(kassay, samples):
    kassay("merge", "shard1", "shard2", "--out", "out", status=1)
    merged = {variant["id"]: variant for variant in kassay.results()["variants"]}
    before = stored("shard1/results.json")["variants"] + stored("shard2/results.json")["variants"]
    assert len(merged) == len(before) == 6
    for variant in before:
        for field in variant.keys() - {"artifacts", "code"}:
            assert merged[variant["id"]][field] == variant[field]


def test_results_give_a_repro_and_a_second_one_keeps_an_edited_report(kassay, samples):
    kassay("repro", "run", "--out", "repros", status=0)
    [issue] = (kassay.folder / "repros").rglob("ISSUE.md")
    assert SIGNATURE in issue.read_text()
    issue.write_text("Edited before posting.")
    kassay("repro", "run", "--out", "repros", status=0)
    assert issue.with_name("ISSUE.md.1").read_text() == "Edited before posting."


def test_a_bisection_gives_a_repro_that_names_its_commit(kassay, samples):
    subprocess.run(["git", "clone", "--quiet", "compiler.git-bundle", "compiler"], cwd=kassay.folder, check=True)
    kassay("repro", "bisection", "--out", "repros", status=0)
    [issue] = (kassay.folder / "repros").rglob("ISSUE.md")
    [transition] = stored("bisection/bisect.json")["transitions"]
    assert SIGNATURE in issue.read_text() and transition["commit"][:10] in issue.read_text()


def test_a_history_keeps_its_runs(kassay, samples):
    variants = kassay.run(*BAD, "--history", "history.sqlite", "--series", "sample", status=1)
    assert list(by_id(variants, "change").values()) == ["same"] * 6
    assert by_id(variants, "since")[MISCOMPILED] == stored("run/results.json")["started"]
    with sqlite3.connect(kassay.folder / "history.sqlite") as history:
        assert history.execute("select count(*) from runs").fetchone() == (3,)


def test_a_journal_is_continued_and_its_results_are_checked_again(kassay, samples):
    variants = kassay.run(*BAD, "--resume", out="run", status=1)
    assert by_id(variants, "verdict") == by_id(stored("run/results.json")["variants"], "verdict")
    assert (kassay.folder / "run/journal.jsonl").read_text().startswith((SAMPLES / "run/journal.jsonl").read_text())


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the bundle holds x86-64 code")
@pytest.mark.parametrize("words", [["bundle"], ["scale.yaml", "--bundle", "bundle", "--only", "unroll == 4"]])
def test_a_bundle_runs_whole(kassay, samples, words):
    variants = kassay.run(*words, "--label", "bad", status=1)
    assert by_id(variants, "signature") == {"scale/n=64,unroll=4": "", MISCOMPILED: SIGNATURE}


def test_a_nightly_config_and_its_known_issues_give_a_quiet_night(kassay, samples):
    kassay("nightly", "nightly.yaml", status=0)
    variants = kassay.results("nights/latest/trunk")["variants"]
    assert by_id(variants, "known")[MISCOMPILED] == "https://example.org/issues/1"
