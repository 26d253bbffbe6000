"""The benchmark of public reports: what it counts as caught, and that its files agree."""

import importlib
import subprocess
import sys

import pytest
import yaml


@pytest.fixture
def benchmark_script(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "benchmarks")
    return importlib.import_module("public_reports")


def variants(bug, *verdicts):
    return [{"suite": "case", "id": f"case/bug={bug},n={n}", "verdict": one} for n, one in enumerate(verdicts)]


@pytest.mark.parametrize(
    ("fixed", "faulty", "expected", "failures"),
    [
        (["pass", "pass"], ["pass", "crash"], "caught (crash)", 0),
        (["pass", "wrong"], ["pass", "wrong"], "missed", 1),
        (["pass", "wrong"], ["pass", "pass", "wrong"], "missed", 1),
        (["pass", "wrong"], ["wrong", "wrong"], "caught (wrong)", 1),
        (["pass", "pass"], ["pass", "inconclusive"], "missed", 0),
    ],
)
def test_a_false_alarm_is_no_catch(benchmark_script, fixed, faulty, expected, failures):
    outcome = benchmark_script.outcome_of("case", variants(0, *fixed), variants(1, *faulty))
    assert (str(outcome), len(outcome.fixed_failures)) == (expected, failures)


def test_every_report_has_a_suite_that_its_trigger_fits(benchmark_script, root):
    cases = yaml.safe_load((root / "benchmarks" / "public_reports.yaml").read_text())
    assert set(cases) == {path.stem for path in (root / "benchmarks" / "reports").glob("*.yaml")}
    for name, case in cases.items():
        suite, trigger = benchmark_script.suite_of(name), case.get("trigger", {})
        assert set(trigger.get("axes", {})) <= set(suite["axes"]), name
        assert set(trigger.get("args", {})) <= {arg["name"] for arg in suite["args"]}, name


def test_a_trigger_shows_what_the_suite_as_written_misses(root, kassay):
    command = [sys.executable, root / "benchmarks" / "public_reports.py", "--kassay", kassay.program]
    command += ["--only", "tilelang_2284", "--modes", "plain", "trigger"]
    done = subprocess.run(command, cwd=kassay.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "| all |  | 0 of 1 | 1 of 1 | 1 of 1 |" in done.stdout
