"""`kassay.check` under pytest, and a test file as a suite. The tests that call `check` lie in data/checks."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from repro_folder import make_repros

CHECKS = Path(__file__).parent / "data/checks"


@pytest.fixture
def with_package(kassay, root):
    """Lets the Python that has torch import kassay, and this pytest's xdist."""
    folder = kassay.folder / "lent"
    folder.mkdir()
    for name in ("xdist", "execnet"):
        (folder / name).symlink_to(Path(importlib.util.find_spec(name).origin).parent)
    search_path = [root / "python", folder, *filter(None, [os.environ.get("PYTHONPATH")])]
    kassay.environment.update(PYTHONPATH=os.pathsep.join(map(str, search_path)), KASSAY_PROGRAM=str(kassay.program))


def run_pytest(kassay, python, *words):
    command = [python, "-m", "pytest", "-p", "kassay.plugin", "-p", "no:cacheprovider", "--tb=short", *words]
    return subprocess.run(command, cwd=kassay.folder, env=kassay.environment, capture_output=True, text=True)


def verdicts(variants):
    return {variant["id"].partition("::")[2]: variant["verdict"] for variant in variants}


def test_importing_the_package_and_the_plugin_imports_no_framework(root):
    program = "import sys, kassay.plugin; sys.exit(bool({'torch', 'numpy'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", program], cwd=root / "python", check=True)


@pytest.mark.heavy
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_checks_under_xdist_end_in_one_report(kassay, python, with_package, device):
    kassay.environment.update(CHECK_DEVICE=device, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")  # it may have an xdist too
    workers = "1" if device == "cpu" else "2"  # each imports torch
    done = run_pytest(kassay, python, CHECKS / "usage.py", "-p", "xdist.plugin", "-n", workers, "--kassay-out", "out")
    assert done.returncode == 0, done.stdout + done.stderr
    assert sorted(os.listdir(kassay.folder / "out")) == ["junit.xml", "report.html", "results.json", "summary.md"]
    found = verdicts(kassay.results()["variants"])
    assert found["test_a_right_kernel_passes_and_leaves_its_caller_alone"] == "pass"
    assert [found[f"test_accept_judges_ties{number}"] for number in ("", "#2", "#3")] == ["wrong", "pass", "wrong"]


@pytest.mark.heavy
@pytest.mark.gpu
def test_tests_after_a_device_fault_say_why_they_cannot_run(kassay, python, with_package):
    run_pytest(kassay, python, CHECKS / "on_gpu.py", "--junitxml", "junit.xml")
    cases = ElementTree.parse(kassay.folder / "junit.xml").iter("testcase")
    failures = {case.get("name"): failure.text for case in cases for failure in case.iter("failure")}
    assert set(failures) == {"test_overruns", "test_faults", "test_comes_later"}
    assert "kassay.Finding" in failures["test_overruns"] and "kassay.Finding: crash" in failures["test_faults"]
    assert failures["test_comes_later"].startswith("This test cannot run: the GPU faulted in")


class Project:
    """A repository with a kernel, its test and a fixture."""

    def __init__(self, kassay):
        self.folder = Path(shutil.copytree(CHECKS / "project", kassay.folder / "project"))
        (self.folder / "tests/ops_checks.py").rename(self.folder / "tests/test_ops.py")
        (self.folder / "tests/fixtures.py").rename(self.folder / "tests/conftest.py")
        self.git("init")

    def git(self, *words):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
        return subprocess.check_output([*command, *words], cwd=self.folder, text=True).strip()

    def commit(self, old="", new=""):
        source = self.folder / "ops.py"
        source.write_text(source.read_text().replace(old, new))
        self.git("add", "--all")
        self.git("commit", "--message", "Change")
        return self.git("rev-parse", "HEAD")


@pytest.mark.heavy
def test_a_test_file_goes_through_run_bisect_and_repro(kassay, python):
    project = Project(kassay)
    good = project.commit()
    culprit = project.commit("MOST_ROWS = 64", "MOST_ROWS = 4")
    settings = ["--compiler", f"torch={python}", "--jobs", 1, "--inputs", "given"]

    variants = kassay.run("project/tests/test_ops.py", *settings, status=1)
    assert verdicts(variants) == {
        "test_scale[8-3-plain]": "pass",
        "test_scale[8-6-plain]": "wrong",
        "test_that_fails_early": "error",
        "test_two_checks": "pass",
        "test_two_checks#2": "crash",
    }
    assert variants[1]["id"] == "tests/test_ops.py::test_scale[8-6-plain]"
    assert variants[1]["signature"] == "weight_grad: wrong values"
    assert "no such device" in variants[2]["detail"]

    # The test's own checkout has the fault, and must not hide each revision's kernel.
    revisions = ["--repo", "project", "--old", good, "--new", "HEAD", "--out", "bisected"]
    kassay(
        "bisect", "project/tests/test_ops.py::test_scale[8-6-plain]", *revisions, "--env=PYTHONPATH={src}", *settings
    )
    [transition] = json.loads((kassay.folder / "bisected/bisect.json").read_text())["transitions"]
    assert transition["after"]["revision"]["commit"] == culprit

    [repro] = make_repros(kassay, "--jobs", 1, "--budget", 0, "--signature", "weight_grad: wrong values")
    assert "MOST_ROWS = 4" in repro.program and "def test_scale(" in repro.program
    assert "import kassay" not in repro.program and "test_two_checks" not in repro.program
    assert "weight_grad[" in repro.run(1, PYTHON=python)


def test_a_test_file_that_cannot_be_read_is_bad_usage(kassay):
    assert "test_none.py: there is no such file" in kassay("list", "test_none.py", status=2).stdout
    kassay.write("test_x.py", "def test_x(): pass")
    kassay.write("modules/torch.py", "raise ImportError('no torch here')")
    done = kassay("list", "test_x.py", "--compiler", f"torch={sys.executable}", "--env=PYTHONPATH=modules", status=2)
    assert "no torch here" in done.stdout and "--compiler torch=PYTHON" in done.stdout
