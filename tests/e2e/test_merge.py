import pytest
from scale_suite import MISCOMPILED, by_id, write_suite

SWEEP = ("scale.yaml", "--compiler", "host=./bad")


@pytest.fixture
def shards(kassay):
    """Four, for three binaries, so the last is empty."""
    write_suite(kassay)
    for number in range(1, 5):
        kassay.run(*SWEEP, "--shard", f"{number}/4", out=f"part{number}")
    return ["part1", "part2", "part3", "part4"]


def test_shards_merge_into_what_one_run_gives(kassay, shards):
    whole = kassay.run(*SWEEP, status=1, out="whole")
    kassay("merge", *reversed(shards), "--out", "out", "--baseline", "whole", status=1)
    merged = kassay.results()["variants"]
    for field in ("verdict", "signature", "params"):
        assert by_id(merged, field) == by_id(whole, field)
    assert set(by_id(merged, "change").values()) == {"same"}
    for name in ("junit.xml", "summary.md", "report.html", by_id(merged, "artifacts")[MISCOMPILED] + "/log.txt"):
        assert (kassay.folder / "out" / name).is_file()


def test_a_missing_repeated_or_foreign_shard_is_noticed(kassay, shards):
    assert "shard 1/4 is missing" in kassay("merge", *shards[1:], "never-written", "--out", "out", status=3).stdout
    assert by_id(kassay.results()["variants"], "verdict")[MISCOMPILED] == "wrong"
    assert "repeated" in kassay("merge", *shards, "part2", "--out", "out", status=2).stdout
    for difference in (("--compiler", "host=./bad", "--seed", "5"), ("--compiler", "host=./good")):
        kassay.run("scale.yaml", *difference, "--shard", "1/4", out="stranger")
        assert "stranger is foreign" in kassay("merge", *shards[1:], "stranger", "--out", "out", status=2).stdout


def test_shards_of_different_sources_are_not_merged(kassay, shards):
    for source in kassay.folder.glob("*.cpp"):
        source.write_text(source.read_text() + "// Edited.\n")
    kassay.run(*SWEEP, "--shard", "1/4", out="later")
    assert "their sources" in kassay("merge", *shards[1:], "later", "--out", "out", status=2).stdout
