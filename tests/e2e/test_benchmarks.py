"""The benchmark scripts' own logic. Nothing here is timed."""

import importlib
import json
import subprocess
import sys

import pytest


@pytest.fixture
def mutants(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "benchmarks")
    return importlib.import_module("mutants")


@pytest.fixture
def script(root, kassay):
    def run(name, *words, status):
        command = [sys.executable, root / "benchmarks" / f"{name}.py", "--kassay", kassay.program, "--out", "table"]
        done = subprocess.run([*command, *words], cwd=kassay.folder, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def test_every_mutation_matches_and_is_distinct(mutants):
    every = [mutant for toolchain in mutants.TOOLCHAINS for mutant in mutants.read_tables(toolchain)]
    assert len({mutant.name for mutant in every}) == len({mutant.text for mutant in every}) == len(every)
    assert sum(mutant.fault_class != mutants.UNCHANGED and not mutant.equivalent for mutant in every) >= 170


@pytest.mark.parametrize("text", ["y", "x + x"])
def test_a_pattern_must_match_once(mutants, tmp_path, text):
    with pytest.raises(mutants.BenchmarkError, match="not once"):
        mutants.mutate(text, {"name": "stale", "find": "x", "replace": "z"}, tmp_path)


def test_detection_tells_the_judges_apart(script, kassay):
    script("detection", "--only", "host_gemm-truncating_store", status=0)
    table = json.loads((kassay.folder / "table" / "detection.json").read_text())
    assert table["rows"][0][:4] == ["cast", 1, 1, 0]
    assert table["mutants"]["host_gemm-unchanged"]["verdicts"].keys() == {"pass"}


def write_run(kassay, verdict_of, release="dsl-1.0"):
    params = [{"threads": threads, "n": n, "compiler": release} for threads in (128, 256) for n in (16, 32)]
    variants = [{"id": str(one), "suite": "case", "params": one, "verdict": verdict_of(one)} for one in params]
    return kassay.write("results.json", json.dumps({"schema": 1, "variants": variants}))


def test_real_bugs_records_a_condition_and_notices_a_change(script, kassay):
    def narrow(params):
        return "wrong" if params["threads"] == 256 else "pass"

    expected = ["--expected", "expected.json"]
    table = script("real_bugs", write_run(kassay, narrow), *expected, "--record", status=0)
    assert "| wrong when threads = 256; otherwise pass |" in table
    assert "| 2 of 4 |" in script("real_bugs", write_run(kassay, lambda _: "pass"), *expected, status=1)
    assert "not recorded" in script("real_bugs", write_run(kassay, narrow, "dsl-2.0"), *expected, status=3)
    script("real_bugs", write_run(kassay, lambda _: "error"), *expected, "--record", status=2)
    script("real_bugs", write_run(kassay, narrow), *expected, status=0)


def test_real_bugs_refuses_a_newer_format(script, kassay):
    newer = kassay.write("expected.json", '{"version": 2, "cases": {}}')
    assert "version 2" in script("real_bugs", write_run(kassay, lambda _: "pass"), "--expected", newer, status=2)
